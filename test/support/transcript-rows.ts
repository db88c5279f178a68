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
