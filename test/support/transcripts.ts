import { appendFileSync } from 'node:fs';
import { ensureAgent } from '../../src/store/agents.js';
import { ring } from '../../src/store/doorbell.js';
import { putSession, sessionOf, updateSession } from '../../src/store/sessions.js';
import { stampOf } from '../../src/system/process-identity.js';
import { openStore } from './index.js';

export const row = (record) => `${JSON.stringify(record)}\n`;

let responses = 0;

/** A row of a Claude Code transcript. */
export function response(tokens, given = {}) {
  const { at = Date.now(), id = `msg_${++responses}`, model = 'claude-opus-5-6', written = 1000, ttl = '1h' } = given;
  const usage = {
    input_tokens: 11,
    cache_creation_input_tokens: written,
    cache_read_input_tokens: tokens - written - 11,
    output_tokens: 77,
    cache_creation: {
      ephemeral_1h_input_tokens: 0,
      ephemeral_5m_input_tokens: 0,
      [`ephemeral_${ttl}_input_tokens`]: written,
    },
  };
  return row({
    isSidechain: given.isSidechain ?? false,
    message: { id, type: 'message', role: 'assistant', model, content: [{ type: 'text', text: 'ok' }], usage },
    type: 'assistant',
    timestamp: new Date(at).toISOString(),
  });
}

export const compaction = (postTokens, at = Date.now()) =>
  row({
    isSidechain: false,
    type: 'system',
    subtype: 'compact_boundary',
    compactMetadata: { trigger: 'manual', preTokens: 340_000, postTokens },
    timestamp: new Date(at).toISOString(),
  });

/** Gives the agent `api` a session, kept up to date as its hooks would. */
export function sessionIn(box, { harness = 'claude', ...fields } = {}) {
  const store = openStore();
  const agentId = ensureAgent(store, 'api').id;
  const transcript = box.write('~/transcript.jsonl', '');
  putSession(store, { agentId, harness, sessionId: 'one', process: stampOf(process.pid) });
  updateSession(store, agentId, { transcript, modelWindow: 1_000_000, ...fields });
  return {
    read: () => sessionOf(store, agentId),
    append: (...rows) => appendFileSync(transcript, rows.join('')),
    hook(changes = {}) {
      updateSession(store, agentId, { hookAt: Date.now(), ...changes });
      ring('hook');
    },
  };
}
