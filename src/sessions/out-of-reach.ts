import { agentById } from '../agents/agents.js';
import { mutedUntil } from '../agents/mute.js';
import { isBudgetSpent, isWakeFailing } from '../agents/policy.js';
import { holdingLimit } from '../agents/usage-limits.js';
import { hasWaiter } from '../agents/waiters.js';
import { clientNamed, statusOf } from '../clients/index.js';
import type { Session } from '../clients/session.js';
import type { Host } from '../host/host.js';
import type { Store } from '../store/store.js';
import { dropsWakes } from './dropped-answers.js';
import { waitingFor } from './wakes.js';

/** Without hooks the status is unknown, and a headless run is idle only as it starts or ends. */
const awaitsUser = (host: Host, session: Session): boolean =>
  session.hookAt !== null && !session.headless && statusOf(host, session) === 'idle';

/** Whether the session is idle, and nothing could wake it. */
export function cannotWake(host: Host, session: Session, project: string | null): boolean {
  const waking = clientNamed(session.harness)?.waking;
  const mayLackWaiter = !!waking?.optional || !!waking?.mayLackWaiter?.(session, host);
  // A ring uses its waiter up.
  const isDeaf =
    !waking || dropsWakes(session) || (mayLackWaiter && session.rings === 0 && !hasWaiter(host, session, project));
  return isDeaf && awaitsUser(host, session);
}

/** Why mail will start no turn in this idle session. Nothing if it will, or if the session is not idle. */
export function whyOutOfReach(host: Host, session: Session, project: string | null, now: number): string | undefined {
  if (cannotWake(host, session, project)) return 'its client cannot be woken';
  if (isBudgetSpent(session, now) && awaitsUser(host, session)) return 'its wake budget is spent';
  return isWakeFailing(session, now) && awaitsUser(host, session) ? 'its last wake failed' : undefined;
}

/** Whether mail is about to give an idle session a turn. */
export function isAboutToWake(store: Store, session: Session): boolean {
  const now = store.host.now();
  const isRung = session.rings > 0 || waitingFor(store, session.agentId).wake === 'addressed';
  if (!isRung || session.headless || mutedUntil(session, now) || holdingLimit(store, session)) return false;
  return !whyOutOfReach(store.host, session, agentById(store, session.agentId).project, now);
}
