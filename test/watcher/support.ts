import { appendFileSync } from 'node:fs';
import { ensureAgent } from '../../src/agents/agents.js';
import { putSession, sessionOf, updateSession } from '../../src/agents/sessions.js';
import { stampOf } from '../../src/host/stamps.js';
import { ring } from '../../src/store/bells.js';
import { openStore, type Sandbox } from '../support/simulated/index.ts';

/** Long enough for a trigger to be acted on, and shorter than any sensor's time between polls. */
export const SOON = 2500;

/** Gives the agent `api` a session, kept up to date as its hooks would. */
export function sessionIn(box: Sandbox, { harness = 'claude', ...fields } = {}) {
  const store = openStore(box);
  const { host } = store;
  const agentId = ensureAgent(store, 'api').id;
  const transcript = box.write('~/transcript.jsonl', '');
  putSession(store, { agentId, harness, sessionId: 'one', process: stampOf(host, host.pid) });
  updateSession(store, agentId, { transcript, modelWindow: 1_000_000, ...fields });
  return {
    read: () => sessionOf(store, agentId),
    append: (...rows: string[]) => appendFileSync(transcript, rows.join('')),
    hook(changes = {}) {
      updateSession(store, agentId, { hookAt: box.now(), ...changes });
      ring(host, 'hook', box.repo);
    },
  };
}
