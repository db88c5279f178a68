import { type Observable, throwError, timeout } from 'rxjs';
import { messageOf } from '../../streams/format.js';
import { agentById } from '../agents/agents.js';
import { mutedUntil } from '../agents/mute.js';
import { afterRing, isBudgetSpent, isTooSoon, isWakeFailing, shouldWake, type Waiting } from '../agents/policy.js';
import { openSessionOf, sessionOf, updateSession } from '../agents/sessions.js';
import { hasTalkedEnough, speaksFromWork } from '../agents/talk.js';
import { holdingLimit } from '../agents/usage-limits.js';
import { hasWaiter, tellWaiter } from '../agents/waiters.js';
import { clientNamed, environmentOf, lastUsageOf, stateOf } from '../clients/index.js';
import type { Session } from '../clients/session.js';
import { witnessedProgram } from '../clients/witnessed.js';
import { logFailure } from '../host/failure-log.js';
import type { Host } from '../host/host.js';
import { run } from '../host/run.js';
import { noticesOf, type StoredNotice } from '../lines/notices.js';
import { reasonToWake, wakingSenders } from '../mail/mailbox.js';
import { isClaimable } from '../store/liveness.js';
import type { Store } from '../store/store.js';
import { dropsWakes } from './dropped-answers.js';

const COMMAND_TIMEOUT = 20_000;

export function waitingFor(store: Store, agentId: number, notices?: readonly StoredNotice[]): Waiting {
  const mail = reasonToWake(store, agentId);
  const from = mail && worthATurn(store, agentId);
  if (from && mail === 'addressed') return { wake: mail, channel: false, from };
  const lines = (notices ?? noticesOf(store, agentId)).filter((one) => one.wakes === 1 && isClaimable(store.host, one));
  const wake = lines.some(({ rules }) => rules.addressed) ? 'addressed' : 'other';
  if (from) return { wake, channel: true, from };
  return lines.length > 0 ? { wake } : mail ? { isHeld: true } : {};
}

/** Whose unread mail is worth a turn. Nobody's, if it would only keep up talk that has gone on for too long. */
function worthATurn(store: Store, agentId: number): Waiting['from'] {
  const senders = wakingSenders(store, agentId);
  if (senders.some(({ fromUser }) => fromUser)) return 'user';
  const session = sessionOf(store, agentId);
  if (!session || !hasTalkedEnough(session)) return 'peer';
  const sessions = senders.flatMap(({ senderId }) => (senderId === null ? [] : (sessionOf(store, senderId) ?? [])));
  return sessions.some(speaksFromWork) ? 'peer' : undefined;
}

/** Mail waits for the session, and gives it no turn since it has only been talking. */
export function isTalkHeld(store: Store, session: Session): boolean {
  return hasTalkedEnough(session) && !!waitingFor(store, session.agentId).isHeld;
}

/** Of an idle session: something would wake it, but its budget is spent, it only talks, or its wakes fail. */
export function isStalled(store: Store, session: Session, now = store.host.now()): boolean {
  const isDeaf = isBudgetSpent(session, now) || isWakeFailing(session, now);
  if (mutedUntil(session, now)) return false;
  const isHeld = isTalkHeld(store, session) || (isDeaf && !!waitingFor(store, session.agentId).wake);
  return isHeld && !holdingLimit(store, session);
}

/** Wakes the session, if it is idle and something waits that is worth a turn. */
export function wakeIfDue(store: Store, agentId: number): void {
  const { name, project } = agentById(store, agentId);
  function due(): Session | undefined {
    const session = openSessionOf(store, agentId);
    const { waking } = clientNamed(session?.harness) ?? {};
    if (!session || !waking || dropsWakes(session)) return undefined;
    if (!shouldWake(session, waitingFor(store, agentId), () => lastUsageOf(session), store.host.now()))
      return undefined;
    const state = stateOf(store.host, session);
    if (state.status !== 'idle' || holdingLimit(store, session, state)) return undefined;
    if (isTooSoon(session, waking.pace, store.host.now())) return undefined;
    // A ring uses its waiter up, so one that failed leaves none. The failure must be noted all the same.
    return waking.command || session.rings === 1 || hasWaiter(store.host, session, project) ? session : undefined;
  }
  const rung =
    due() &&
    store.write(() => {
      const session = due();
      if (session) updateSession(store, agentId, afterRing(session, store.host.now()));
      return session;
    });
  if (!rung) return;
  const command = clientNamed(rung.harness)?.waking?.command?.(rung);
  // A command that fails has a cause of its own to tell, which is logged after this.
  if (rung.rings === 1) logFailure(store.host, 'wake', `${name} did not wake, so its mail waits`);
  // The id comes from the store, and must not be taken for an option.
  if (command && !/^\w[\w.:-]*$/.test(rung.sessionId))
    logFailure(store.host, 'wake', `cannot wake the session of ${name}: its id is not valid`);
  else if (command) runWakeCommand(store.host, rung, name, command);
  else tellWaiter(store.host, rung, project, 'wake');
}

function runWakeCommand(
  host: Host,
  session: Session,
  name: string,
  [file, ...args]: readonly [string, ...string[]],
): void {
  const late = (): Observable<never> => throwError(() => new Error(`${file} did not end within ${COMMAND_TIMEOUT} ms`));
  run(host, witnessedProgram(host, session) ?? file, args, { env: environmentOf(host, session), cwd: '/' })
    .pipe(timeout({ first: COMMAND_TIMEOUT, with: late, scheduler: host.scheduler }))
    .subscribe({
      error: (error) => logFailure(host, 'wake', `cannot wake the session of ${name}: ${messageOf(error)}`),
    });
}
