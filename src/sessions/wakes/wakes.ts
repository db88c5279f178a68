import { messageOf } from '../../../streams/format.js';
import { environmentOf, harnessNamed, lastUsageOf, statusOf } from '../../harnesses/index.js';
import { mailWaiting } from '../../mail/mailbox.js';
import { type Claimed, isClaimable } from '../../store/row-claims.js';
import type { Store } from '../../store/store.js';
import { logFailure } from '../../system/failure-log.js';
import { agentById } from '../agents/agents.js';
import { closeGate } from '../delivery/gates.js';
import { noticesOf, type StoredNotice } from '../delivery/notices.js';
import { mutedUntil } from '../mute.js';
import { afterRing, isBudgetSpent, isTooSoon, isWakeFailing, shouldWake, type Waiting } from '../policy.js';
import { openSessionOf, type Session, updateSession } from '../sessions.js';
import { hasWaiter, tellWaiter } from './waiters.js';

const COMMAND_TIMEOUT = 20_000;

export function waitingFor(
  store: Store,
  agentId: number,
  notices: readonly StoredNotice[] = noticesOf(store, agentId),
): Waiting {
  const { unread, claimed, wake } = mailWaiting(store, agentId);
  const wakes = (notice: StoredNotice & Claimed): boolean => notice.wakes === 1 && isClaimable(notice);
  return {
    news: unread || notices.some(({ priority }) => priority !== 'quiet'),
    claimed: claimed || !notices.every(isClaimable),
    quiet: notices.length > 0,
    wake: wake ?? (notices.some(wakes) ? 'other' : undefined),
    channel: wake === 'other',
  };
}

/** Of an idle session: something would wake it, but its budget is spent or its wakes fail. */
export function isStalled(store: Store, session: Session, now = Date.now()): boolean {
  const isDeaf = isBudgetSpent(session, now) || isWakeFailing(session, now);
  return isDeaf && !mutedUntil(session, now) && !!waitingFor(store, session.agentId).wake;
}

/** Rings the session's doorbell, if it is idle and something waits that is worth a turn. */
export function wakeIfDue(store: Store, agentId: number): void {
  const { name, project } = agentById(store, agentId);
  function due(): Session | undefined {
    const session = openSessionOf(store, agentId);
    const { doorbell } = harnessNamed(session?.harness) ?? {};
    if (!session || !doorbell) return undefined;
    if (!shouldWake(session, waitingFor(store, agentId), () => lastUsageOf(session), Date.now())) return undefined;
    if (statusOf(session) !== 'idle' || isTooSoon(session, doorbell.pace, Date.now())) return undefined;
    // A ring uses its waiter up, so one that failed leaves none. The failure must be noted all the same.
    return doorbell.command || session.rings === 1 || hasWaiter(session, project) ? session : undefined;
  }
  const rung =
    due() &&
    store.write(() => {
      const session = due();
      if (session) updateSession(store, agentId, afterRing(session, Date.now()));
      closeGate(agentId);
      return session;
    });
  if (!rung) return;
  const command = harnessNamed(rung.harness)?.doorbell?.command?.(rung);
  // A command that fails has a cause of its own to tell, which is logged after this.
  if (rung.rings === 1) logFailure('wake', `${name} did not wake, so its mail waits`);
  const [file, ...args] = command ?? [];
  if (!file) tellWaiter(rung, project, 'wake');
  else
    process
      .getBuiltinModule('node:child_process')
      .execFile(file, args, { env: environmentOf(rung), cwd: '/', timeout: COMMAND_TIMEOUT }, (error) => {
        if (error) logFailure('wake', `cannot wake the session of ${name}: ${messageOf(error)}`);
      });
}
