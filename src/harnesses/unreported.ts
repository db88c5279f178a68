import { MINUTE } from '../../streams/sensor.js';
import type { Session } from '../sessions/sessions.js';
import { modifiedAt } from '../system/files.js';
import { hasChildSince } from '../system/processes/children.js';
import { isLocal, pidOf } from '../system/processes/process-identity.js';
import type { Harness, Sighted } from './harness.js';

const SILENCE_LIMIT = 30 * MINUTE;

/** A change of status that neither a hook nor the client's files have told of. */
export function unreported(session: Session, harness: Harness | undefined): Sighted | undefined {
  const { status, statusSince, hookAt, transcript, process } = session;
  const mark = harness?.commandMark?.(session);
  const runsCommandSince = (time: number): boolean =>
    !!mark && isLocal(process) && hasChildSince(pidOf(process), time, mark);

  // No client fires a hook when the user says yes, and the command may then run for long.
  if (status === 'permission') return statusSince && runsCommandSince(statusSince) ? { status: 'working' } : undefined;
  if (status === 'idle' || !hookAt) return undefined;
  const lastSign = Math.max(hookAt, transcript ? modifiedAt(transcript) : 0);
  const isOver = Date.now() - lastSign > SILENCE_LIMIT && !runsCommandSince(hookAt);
  return isOver ? { status: 'idle', since: Math.round(lastSign) } : undefined;
}
