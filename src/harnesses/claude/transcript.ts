import { HOUR, MINUTE } from '../../../streams/sensor.js';
import type { Usage } from '../../../streams/usage.js';
import { linesFromEnd } from '../../system/tail.js';
import { type Json, numberOf, objectOf, parseObject, textOf, timeOf } from '../json.js';

export function usage(transcript: string): Usage | undefined {
  for (const line of linesFromEnd(transcript, ['"usage"', '"compact_boundary"'])) {
    const row = parseObject(line);
    if (row.isSidechain) continue;
    const at = timeOf(row.timestamp);
    if (row.subtype === 'compact_boundary') {
      return { tokens: numberOf(objectOf(row.compactMetadata).postTokens) ?? 0, at, compacted: true };
    }
    const message = objectOf(row.message);
    if (row.type === 'assistant' && message.usage && message.model !== '<synthetic>') return responseOf(message, at);
  }
  return undefined;
}

function responseOf(message: Json, at: number): Usage {
  const counts = objectOf(message.usage);
  const [fresh = 0, written = 0, read = 0] = [
    counts.input_tokens,
    counts.cache_creation_input_tokens,
    counts.cache_read_input_tokens,
  ].map(numberOf);
  const { ephemeral_1h_input_tokens: long, ephemeral_5m_input_tokens: short } = objectOf(counts.cache_creation);
  const cache = { read, written, lifetime: short && !long ? 5 * MINUTE : HOUR };
  return { tokens: fresh + written + read, at, model: textOf(message.model), cache };
}
