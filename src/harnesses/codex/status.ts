import type { Session, SessionStatus } from '../../sessions/sessions.js';
import { linesFromEnd } from '../../system/tail.js';
import { objectOf, parseObject, textOf, timeOf } from '../json.js';

const ENDINGS = ['task_complete', 'turn_aborted'];
const TURN_EVENTS = [...ENDINGS, 'task_started', 'token_count'];

/** A turn that was interrupted, or failed, ends in the transcript alone. */
export function status({ transcript, status, turnAt }: Session): SessionStatus | undefined {
  if (!transcript || status === 'idle') return undefined;
  for (const line of linesFromEnd(transcript, TURN_EVENTS)) {
    const row = parseObject(line);
    const type = textOf(objectOf(row.payload).type) ?? '';
    if (!TURN_EVENTS.includes(type)) continue;
    return ENDINGS.includes(type) && timeOf(row.timestamp) > (turnAt ?? 0) ? 'idle' : undefined;
  }
  return undefined;
}
