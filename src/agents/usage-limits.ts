// What is known of each account's allowance, and of the sessions that have run out of it.
import { MINUTE } from '../../streams/sensor.js';
import { NEARLY_USED } from '../../streams/sensors/limits.js';
import type { UsageWindow } from '../../streams/usage.js';
import { clientNamed, type SessionState, stateOf } from '../clients/index.js';
import type { Session } from '../clients/session.js';
import type { Host } from '../host/host.js';
import { ring } from '../store/bells.js';
import type { Store } from '../store/store.js';
import { openSessionsIn } from './presence.js';

// A reset that is given as a time from now differs a little from one response to the next.
const SAME_RESET_WITHIN = 2 * MINUTE;
// Where the client does not tell when a limit ends, a wake is tried this long after the turn that failed.
const UNKNOWN_LIMIT_LASTS = 15 * MINUTE;

const accountOf = (host: Host, session: Session): string =>
  `${session.harness} ${clientNamed(session.harness)?.accountOf?.(session, host) ?? ''}`;

/** The windows of a session's account that had not yet reset at that time. */
export function windowsOf(store: Store, session: Session, time = store.host.now()): UsageWindow[] {
  const sql = `SELECT minutes, used_percent AS usedPercent, resets_at AS resetsAt FROM usage_windows
    WHERE account = ? AND resets_at > ? ORDER BY minutes`;
  return store.all(sql, accountOf(store.host, session), time);
}

/** An idle session repeats figures that are old, so within a window only a higher one counts. */
export function noteWindows(store: Store, session: Session, windows: readonly UsageWindow[]): void {
  function isNews({ minutes, usedPercent, resetsAt }: UsageWindow): boolean {
    if (resetsAt <= store.host.now()) return false;
    const known = windowsOf(store, session).find((window) => window.minutes === minutes);
    // A later window ends the known one, as after an early reset or a login to another account.
    if (known && resetsAt > known.resetsAt + SAME_RESET_WITHIN) return true;
    if (usedPercent < NEARLY_USED) return false;
    if (!known) return true;
    return resetsAt > known.resetsAt - SAME_RESET_WITHIN && usedPercent > known.usedPercent;
  }
  if (!windows.some(isNews)) return;
  const account = accountOf(store.host, session);
  store.write(() => {
    for (const { minutes, usedPercent, resetsAt } of windows.filter(isNews))
      store.run('INSERT OR REPLACE INTO usage_windows VALUES (?, ?, ?, ?)', account, minutes, usedPercent, resetsAt);
  });
  for (const project of new Set(openSessionsIn(store).map(({ project }) => project)))
    ring(store.host, 'limits', project);
}

/** A usage limit that has cut a turn off. */
interface Limit {
  /** Null if neither the client nor the account's windows tell. It may lie in the past. */
  readonly resetsAt: number | null;
  /** No wake is spent before this. */
  readonly holdsUntil: number;
}

type Stood = Pick<SessionState, 'ending' | 'statusSince'>;

export function limitOf(
  store: Store,
  session: Session,
  state: Stood = stateOf(store.host, session),
): Limit | undefined {
  if (state.ending?.failure !== 'limit') return undefined;
  const since = state.statusSince ?? session.hookAt ?? 0;
  const usedUp = windowsOf(store, session, since).filter(({ usedPercent }) => usedPercent >= 100);
  const told = state.ending.resetsAt ?? Math.max(...usedUp.map(({ resetsAt }) => resetsAt));
  // A turn that fails after the reset must not be followed by another wake at once.
  const resetsAt = told > since ? told : null;
  return { resetsAt, holdsUntil: resetsAt ?? since + UNKNOWN_LIMIT_LASTS };
}

/** The limit that keeps a session from being woken now. */
export function holdingLimit(store: Store, session: Session, state?: Stood): Limit | undefined {
  const limit = limitOf(store, session, state);
  return limit && limit.holdsUntil > store.host.now() ? limit : undefined;
}
