import { HOUR, MINUTE } from '../../../streams/sensor.js';
import type { Usage } from '../../../streams/usage.js';
import { linesFromEnd } from '../../system/tail.js';
import { type Json, numberOf, objectOf, parseObject, textOf, timeOf } from '../json.js';

interface Row {
  readonly usage: Usage;
  /** Only a response that wrote to the cache tells how long entries live there. */
  readonly lifetime?: number;
}

const MAX_RESPONSES = 50;

export function usage(transcript: string): Usage | undefined {
  return usageSince(transcript, Infinity).at(-1);
}

/** The responses and compactions after a time, oldest first, led by at least one from before it. At most 50. */
export function usageSince(transcript: string, since: number): Usage[] {
  const rows: Row[] = [];
  for (const row of rowsFromEnd(transcript)) {
    rows.unshift(row);
    const complete = row.usage.at <= since && (row.lifetime !== undefined || row.usage.compacted);
    if (complete || rows.length === MAX_RESPONSES) break;
  }
  let lifetime = HOUR;
  return rows.map(({ usage, lifetime: told }) => {
    lifetime = told ?? lifetime;
    return usage.cache ? { ...usage, cache: { ...usage.cache, lifetime } } : usage;
  });
}

function* rowsFromEnd(transcript: string): Generator<Row> {
  let later: string | undefined;
  for (const line of linesFromEnd(transcript, ['"usage"', '"compact_boundary"'])) {
    const row = rowOf(parseObject(line));
    if (!row || (later !== undefined && row.usage.id === later)) continue;
    later = row.usage.id;
    yield row;
  }
}

function rowOf(row: Json): Row | undefined {
  if (row.isSidechain) return undefined;
  const at = timeOf(row.timestamp);
  if (row.subtype === 'compact_boundary') {
    return { usage: { tokens: numberOf(objectOf(row.compactMetadata).postTokens) ?? 0, at, compacted: true } };
  }
  const message = objectOf(row.message);
  if (row.type !== 'assistant' || !message.usage || message.model === '<synthetic>') return undefined;
  const counts = objectOf(message.usage);
  const [fresh = 0, written = 0, read = 0] = [
    counts.input_tokens,
    counts.cache_creation_input_tokens,
    counts.cache_read_input_tokens,
  ].map(numberOf);
  const [id, model] = [textOf(message.id), textOf(message.model)];
  return {
    usage: { tokens: fresh + written + read, at, id, model, cache: { read, written, lifetime: HOUR } },
    lifetime: lifetimeOf(objectOf(counts.cache_creation)),
  };
}

function lifetimeOf(written: Json): number | undefined {
  if (written.ephemeral_1h_input_tokens) return HOUR;
  return written.ephemeral_5m_input_tokens ? 5 * MINUTE : undefined;
}
