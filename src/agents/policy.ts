import { HOUR, MINUTE, SECOND } from '../../streams/sensor.js';
import type { Usage } from '../../streams/usage.js';
import type { Pace } from '../clients/client.js';
import type { HookEvent } from '../clients/hook-event.js';
import type { Session } from '../clients/session.js';
import { mutedUntil } from './mute.js';
import { NO_TALK, onlyTalked } from './talk.js';

// These functions decide when a hook speaks, and when a session is woken. Nothing here reads the store or the clock.

/** What waits for an agent. */
export interface Waiting {
  /** Why it is worth a turn. `addressed` is mail to the agent or its project, or news of its own branch or build. */
  readonly wake?: 'addressed' | 'other';
  /** A channel that it joined is among the reasons. */
  readonly channel?: boolean;
  /** Whose mail is the reason, if mail is. */
  readonly from?: 'user' | 'peer';
  /** Mail waits that would be worth a turn, had the agents not been talking for too long. */
  readonly isHeld?: boolean;
}

interface Decision {
  /** `cancel` ends a wake that has nothing behind it. `announce` says that the next hook will deliver. */
  readonly action: 'deliver' | 'announce' | 'cancel' | 'nothing';
  readonly changes?: Partial<Session>;
}

const MAX_CONTINUED = 5;
// A ring that brought no prompt is repeated after this long, and then after twice as long each time.
const FIRST_RETRY = 10 * SECOND;
const LONGEST_RETRY = 5 * MINUTE;
const RINGS_KEPT = 10;

export function listens({ kind, subagent, unheard }: HookEvent, { subagents }: Session): boolean {
  return !subagent && !unheard && subagents === 0 && kind !== 'permission' && kind !== 'halt';
}

/** No hook of its own has come since the prompt. */
export const isJustPrompted = ({ turnAt, ownHookAt }: Session): boolean => turnAt !== null && turnAt === ownHookAt;

/**
 * `before` and `session` are the session before this hook and after it. `missedPrompt` is set if the last hook was a
 * prompt whose answer the client does not read.
 */
export function decide(
  event: HookEvent,
  before: Session,
  session: Session,
  { wake, from, isHeld }: Waiting,
  now: number,
  missedPrompt = false,
): Decision {
  const author = event.kind === 'prompt' ? event.author : undefined;
  const wasRung = author === 'wake' && before.rungAt !== null;
  const isMuted = mutedUntil(session, now) !== null;
  if (!listens(event, session) && !(wasRung && event.unheard)) return { action: 'nothing' };
  if (wasRung && (isMuted || !wake))
    return { action: 'cancel', changes: { status: 'idle', statusSince: before.statusSince } };
  if (isMuted) return { action: 'nothing' };
  const woken = {
    ...spendWake(session, author === 'wake' ? (session.turnAt ?? now) : now),
    ...(from && (from === 'user' ? { ...NO_TALK, redRuns: 0, ending: null } : { wokenByMail: 1 })),
  };
  if (event.unheard) return { action: 'announce', changes: woken };
  // A wake that was announced has been counted.
  const isPaid = missedPrompt && recentWakes(session, now).some((at) => at >= (before.turnAt ?? now));
  const mayWake = wake && (isPaid || !isBudgetSpent(session, now));
  const cost = isPaid ? {} : woken;
  if (event.kind === 'stop') {
    // A script would print the reply to the mail in place of its answer.
    if (!mayWake || session.headless || before.continued >= MAX_CONTINUED) return { action: 'nothing' };
    return { action: 'deliver', changes: { status: 'working', continued: before.continued + 1, ...cost } };
  }
  // A wake counts once its hook has come. Its text may share the prompt with the client's other notifications.
  if (wake && (author === 'wake' || (author === 'machine' && before.rings)))
    return { action: 'deliver', changes: woken };
  if (!(wake || isHeld) || !onlyTalked(event)) return { action: 'deliver' };
  // Two agents that answer quickly enough would never end their turns, and never need a wake.
  return mayWake ? { action: 'deliver', changes: cost } : { action: 'nothing' };
}

/** Whether to wake an idle session. Once its prompt cache has lapsed, only addressed mail is worth a turn. */
export function shouldWake(session: Session, waiting: Waiting, usage: () => Usage | undefined, now: number): boolean {
  const { wake, channel } = waiting;
  if (!wake || session.headless || mutedUntil(session, now)) return false;
  if (isBudgetSpent(session, now) || awaitsPrompt(session, now)) return false;
  const last = wake === 'addressed' ? undefined : usage();
  // A 5-minute cache would make an agent deaf to its channels almost at once.
  return !last || now - last.at <= (channel ? HOUR : (last.cache?.lifetime ?? HOUR));
}

function awaitsPrompt({ rings, rungAt }: Session, now: number): boolean {
  const timeout = Math.min(FIRST_RETRY * 2 ** (rings - 1), LONGEST_RETRY);
  return rings > 0 && Math.abs(now - (rungAt ?? -Infinity)) < timeout;
}

/** The session was rung, and no prompt came in time. */
export function isWakeFailing(session: Session, now: number): boolean {
  return session.rings > 1 || (session.rings === 1 && !awaitsPrompt(session, now));
}

const ringTimesOf = ({ ringTimes }: Session): number[] => JSON.parse(ringTimes);

/** One more ring now would be more than the client takes. */
export function isTooSoon(session: Session, pace: Pace | undefined, now: number): boolean {
  return !!pace && ringTimesOf(session).filter((at) => Math.abs(now - at) < pace.within).length >= pace.rings;
}

export function afterRing(session: Session, now: number): Partial<Session> {
  const ringTimes = JSON.stringify([...ringTimesOf(session), now].slice(-RINGS_KEPT));
  return { rungAt: now, rings: session.rings + 1, ringTimes };
}

const recentWakes = ({ wakes }: Session, now: number): number[] =>
  (JSON.parse(wakes) as number[]).filter((at) => now - at < HOUR);

export const lastWakeAt = ({ wakes }: Session): number => (JSON.parse(wakes) as number[]).at(-1) ?? 0;

/** The turn began as a wake. One that mail has only continued is still the person's. */
export const isWakeTurn = ({ wakes, turnAt }: Session): boolean => (JSON.parse(wakes) as unknown[]).includes(turnAt);

/** The budget counts the turns that attend caused in the last hour with no human prompt between them. */
export function isBudgetSpent(session: Session, now: number): boolean {
  return recentWakes(session, now).length >= session.wakeLimit;
}

export function spendWake(session: Session, now: number): Pick<Session, 'wakes'> {
  return { wakes: JSON.stringify([...recentWakes(session, now), now]) };
}
