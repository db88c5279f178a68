import { harnessNamed, statusOf } from '../../harnesses/index.js';
import { isBudgetSpent, isWakeFailing } from '../policy.js';
import type { Session } from '../sessions.js';
import { hasWaiter } from './waiters.js';

/** Without hooks the status is unknown, and a headless run is idle only as it starts or ends. */
const awaitsUser = (session: Session): boolean =>
  session.hookAt !== null && !session.headless && statusOf(session) === 'idle';

/** It is idle, and has no doorbell. */
export function cannotWake(session: Session, project: string | null): boolean {
  const doorbell = harnessNamed(session.harness)?.doorbell;
  // A ring uses its waiter up.
  const isDeaf = !doorbell || (!!doorbell.optional && session.rings === 0 && !hasWaiter(session, project));
  return isDeaf && awaitsUser(session);
}

/** Why mail will start no turn in this idle session. Nothing if it will, or if the session is not idle. */
export function whyOutOfReach(session: Session, project: string | null, now: number): string | undefined {
  if (cannotWake(session, project)) return 'its client cannot be woken';
  if (isBudgetSpent(session, now) && awaitsUser(session)) return 'its wake budget is spent';
  return isWakeFailing(session, now) && awaitsUser(session) ? 'its last wake failed' : undefined;
}
