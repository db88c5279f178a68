import {
  catchError,
  EMPTY,
  filter,
  ignoreElements,
  interval,
  map,
  merge,
  mergeMap,
  type Observable,
  switchMap,
  timeout,
  timer,
} from 'rxjs';
import { messageOf } from '../../streams/format.js';
import { HOUR, MINUTE, SECOND } from '../../streams/sensor.js';
import { harnessNamed, statusOf } from '../harnesses/index.js';
import { hasWaiter, signalWaiter } from '../hooks/doorbell.js';
import { openSessionOf, type Session, updateSession } from '../sessions/sessions.js';
import { isBudgetSpent, spendWake, wakeReason } from '../sessions/wakes.js';
import { run } from '../system/run.js';
import { newMail } from './builtins/peers.js';
import { TICK } from './lease.js';
import { ownHooks } from './own-hooks.js';
import type { Workspace } from './workspace.js';

// A client turns idle a moment after its last hook, and tells nobody.
const SECOND_LOOKS = [0, 150, 500, 1000];
// A ring that brought no prompt is repeated after this long.
const RING_LIFETIME = MINUTE;

/** Rings the session's doorbell when it is idle and something waits that is worth a turn. */
export function wakes(workspace: Workspace): Observable<never> {
  const { bell, attempt, warn } = workspace;
  const news = merge(newMail(workspace), bell('wake'), ownHooks(workspace)).pipe(
    switchMap(() => merge(...SECOND_LOOKS.map((delay) => timer(delay)))),
  );
  return merge(news, interval(TICK)).pipe(
    map(() => attempt(() => takeWake(workspace))),
    filter((session) => session !== undefined),
    mergeMap((session) =>
      ringFor(session).pipe(
        catchError((error) => {
          warn(`cannot wake the session: ${messageOf(error)}`);
          return EMPTY;
        }),
      ),
    ),
    ignoreElements(),
  );
}

function takeWake({ store, agentId }: Workspace): Session | undefined {
  function due(): Session | undefined {
    const session = openSessionOf(store, agentId);
    if (!session || !canBeWoken(session)) return undefined;
    const reason = wakeReason(store, agentId);
    if (!reason || statusOf(session) !== 'idle') return undefined;
    return reason === 'addressed' || !hasCacheLapsed(session) ? session : undefined;
  }
  return (
    due() &&
    store.write(() => {
      const session = due();
      if (!session) return undefined;
      spendWake(store, session);
      updateSession(store, agentId, { rungAt: Date.now() });
      return session;
    })
  );
}

function canBeWoken(session: Session): boolean {
  const doorbell = harnessNamed(session.harness)?.doorbell;
  const rung = Math.abs(Date.now() - (session.rungAt ?? 0)) < RING_LIFETIME;
  return !!doorbell && !rung && !isBudgetSpent(session) && (!!doorbell.command || hasWaiter(session));
}

function hasCacheLapsed({ harness, transcript }: Session): boolean {
  const usage = transcript ? harnessNamed(harness)?.usage?.(transcript) : undefined;
  return !!usage && Date.now() - usage.at > (usage.cache?.lifetime ?? HOUR);
}

function ringFor(session: Session): Observable<unknown> {
  const [file, ...args] = harnessNamed(session.harness)?.doorbell?.command?.(session) ?? [];
  if (file) return run(file, args).pipe(timeout(20 * SECOND));
  signalWaiter(session, 'wake');
  return EMPTY;
}
