import { harnessNamed, statusOf } from '../harnesses/index.js';
import { isBudgetSpent, isWakeFailing } from './policy.js';
import type { Session } from './sessions.js';

/** Without hooks the status is unknown, and a headless run is idle only as it starts or ends. */
const awaitsUser = (session: Session): boolean =>
  session.hookAt !== null && !session.headless && statusOf(session) === 'idle';

/** It is idle in a client that has no doorbell. */
export const cannotWake = (session: Session): boolean =>
  !harnessNamed(session.harness)?.doorbell && awaitsUser(session);

/** Why mail will start no turn in this idle session. Nothing if it will, or if the session is not idle. */
export function whyOutOfReach(session: Session, now: number): string | undefined {
  if (cannotWake(session)) return 'its client cannot be woken';
  if (isBudgetSpent(session, now) && awaitsUser(session)) return 'its wake budget is spent';
  return isWakeFailing(session, now) && awaitsUser(session) ? 'its last wake failed' : undefined;
}
