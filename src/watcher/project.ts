import {
  concatMap,
  connect,
  defer,
  filter,
  ignoreElements,
  map,
  merge,
  mergeAll,
  mergeMap,
  mergeWith,
  type Observable,
  ReplaySubject,
  retry,
  type Subject,
  startWith,
  takeUntil,
  takeWhile,
  tap,
  timer,
} from 'rxjs';
import { messageOf } from '../../streams/format.js';
import { SECOND } from '../../streams/sensor.js';
import { type AgentInWorktree, isJustSeen, markSeen } from '../agents/agents.js';
import { isRunning, isSessionLive, openSessionsIn, type Presence } from '../agents/presence.js';
import { hasWaiter } from '../agents/waiters.js';
import { allWatchers } from '../agents/watchers.js';
import { ensureWatcher } from '../delivery/hooks/launch.js';
import { keepAwaitedCopies } from '../guard/awaited.js';
import { logFailure } from '../host/failure-log.js';
import { installedBuild } from '../host/installation.js';
import { isAlive, isLocal } from '../host/stamps.js';
import { untilStopped, upgrades } from '../host/until-stopped.js';
import { ensureRelay } from '../machines/launch.js';
import { reviewAnswers } from '../sessions/dropped-answers.js';
import { endDeadSessions } from '../sessions/session-life.js';
import { waitingFor, wakeIfDue } from '../sessions/wakes.js';
import { endLapsedClaims } from '../sharing/claims/lapses.js';
import { holdLease, releaseLease, watcherOf } from '../store/leases.js';
import type { Store } from '../store/store.js';
import { followMoves } from '../store/worktrees.js';
import { statOf } from '../system/files.js';
import { locate } from '../system/place.js';
import { Launchers } from './launchers.js';
import { notifications } from './notify/notifications.js';
import { keepOwnership } from './ownership.js';
import { hookedView } from './view.js';
import { type ProjectContext, projectContextOf, workspaceIn } from './workspace.js';

type Hooked = Required<Presence>;

// A client turns idle a moment after its last hook, and tells nobody.
const SECOND_LOOKS = [0, 150, 500, 1000];
const REST_AFTER = 20 * SECOND;
const SEEK_MOVES_EVERY = 10 * SECOND;

/**
 * The watcher that hooks launch, one for each project and pid namespace. It ends with its last session, or once another
 * has the lease.
 */
export async function watchProject(store: Store, project: string): Promise<void> {
  const { host } = store;
  const build = installedBuild(host) ?? '';
  const daemon = watcherOf(host, project);
  const context = projectContextOf(store, project, (text) => logFailure(host, 'watcher', text), true);
  const { attempt, bell, hooks, resting, ticks } = context;
  const launchers = new Launchers(context, project);
  let sessions: readonly Hooked[] = [];
  let seekMovesAt = 0;

  /** An idle agent runs no hook that would tell that its worktree has been moved. */
  function seekMoves(): void {
    if (host.monotonic() < seekMovesAt) return;
    seekMovesAt = host.monotonic() + SEEK_MOVES_EVERY;
    // The project of a bare repository or of a submodule is a folder that only its worktrees lead to.
    const places = [project, ...sessions.map(({ worktree }) => worktree)];
    for (const folder of places) {
      const place = statOf(folder) && locate(folder);
      if (place?.git && place.project === project) {
        followMoves(store, place);
        return;
      }
    }
  }

  function staysOrLeaves(): boolean {
    const isWanted = hookedSessions(store, project).length > 0;
    if (!isWanted) releaseLease(store, daemon);
    return isWanted;
  }

  const wake = (agentId: number): void => attempt(() => wakeIfDue(store, agentId));
  const hasNews = (agentId: number): boolean => !!attempt(() => waitingFor(store, agentId).wake);

  function serveWaiters(): void {
    launchers.holdWaiters();
    for (const { agent } of store.read(() => sessions.filter((one) => hasNews(one.agent.id)))) wake(agent.id);
  }

  /** Returns whether to go on. */
  function round(): boolean {
    if (!holdLease(store, daemon, build)) return false;
    // Idle sessions run no hook that would start it.
    ensureRelay(store);
    attempt(seekMoves);
    attempt(() => endLapsedClaims(store, project));
    sessions = hookedSessions(store, project);
    attempt(() => launchers.serve(sessions.map(({ session }) => session)));
    // No hook follows an answer that was dropped at the end of a turn.
    for (const { session } of sessions) attempt(() => reviewAnswers(store, session));
    serveWaiters();
    // Decided under the lock, so that a session which starts now either is seen here or finds no lease.
    if (sessions.length === 0) return store.write(staysOrLeaves);
    for (const { session, agent } of sessions.filter((one) => !isJustSeen(store, one.agent)))
      if (isAlive(host, session.process, { quick: true }) ?? hasWaiter(host, session, project)) markSeen(store, agent);
    const rests = sessions.every(
      ({ session }) => session.status !== 'working' && host.now() - (session.hookAt ?? 0) > REST_AFTER,
    );
    if (rests !== resting.value) resting.next(rests);
    return true;
  }

  const secondLooks = merge(...SECOND_LOOKS.map((delay) => timer(delay, host.scheduler)));
  const wakesAfterHooks = hooks.pipe(
    mergeAll(),
    filter(({ agentId }) => hasNews(agentId)),
    mergeMap(({ agentId }) => secondLooks.pipe(tap(() => wake(agentId)))),
  );
  const isNew = ({ agentId, worktree }: AgentInWorktree): boolean =>
    !sessions.some((one) => one.agent.id === agentId && one.worktree === worktree);
  const work = merge(bell('presence'), hooks.pipe(filter((hooked) => resting.value || hooked.some(isNew))), ticks).pipe(
    startWith(0),
    map(() => attempt(round) ?? true),
    takeWhile(Boolean, true),
    connect((rounds) =>
      merge(
        keepOwnership(context),
        keepAwaitedCopies(store),
        views(
          context,
          rounds.pipe(
            takeWhile(Boolean),
            concatMap(() => launchers.whenListening()),
            map(() => sessions),
          ),
        ),
        bell('wake').pipe(tap(() => attempt(serveWaiters))),
        wakesAfterHooks,
      ).pipe(
        takeUntil(rounds.pipe(filter((goesOn) => !goesOn))),
        // These may outlast the last session, whose last words are often for the person.
        mergeWith(
          rounds.pipe(
            filter(() => !store.isGone),
            map(() => sessions.map(({ session }) => session)),
            notifications(context),
          ),
        ),
      ),
    ),
    takeUntil(upgrades(host, context, build)),
  );
  await untilStopped(host, work).finally(() => launchers.close());

  // With the state folder gone, the next hook or waiter starts afresh.
  if (store.isGone) return;
  releaseLease(store, daemon);
  // An idle session runs no hook that would launch the new build.
  if (installedBuild(host) !== build && sessions.length > 0) ensureWatcher(store, project);
}

function hookedSessions(store: Store, project: string): Hooked[] {
  const open = openSessionsIn(store, { project });
  const live = open.filter(({ session, agent }) => isSessionLive(store.host, session, agent));
  if (live.length < open.length) endDeadSessions(store, project);
  return live.filter(({ session }) => session.hookAt !== null && isLocal(store.host, session.process));
}

/** Keeps a view running for each of the sessions. */
function views(context: ProjectContext, rounds: Observable<readonly Hooked[]>): Observable<unknown> {
  const running = new Map<string, Subject<void>>();
  return rounds.pipe(
    mergeMap((sessions) => {
      const wanted = context.attempt(() => wantedViews(context.store, sessions));
      for (const [key, stop] of running) if (wanted && !wanted.has(key) && running.delete(key)) stop.next();
      const fresh = [...(wanted ?? [])].filter(([key]) => !running.has(key));
      return fresh.map(([key, hooked]) => {
        const stop = new ReplaySubject<void>();
        running.set(key, stop);
        return { ...hooked, stop };
      });
    }),
    // Fifty views take a second to start, and hooks must be answered meanwhile.
    concatMap((view) => timer(0, context.host.scheduler).pipe(ignoreElements(), startWith(view))),
    mergeMap(({ agent, worktree, stop }) => {
      function again(error: unknown): Observable<unknown> {
        context.warn(`${agent.name}: ${messageOf(error)}`);
        return timer(10 * SECOND, context.host.scheduler);
      }
      return defer(() => hookedView(workspaceIn(context, agent.id, worktree))).pipe(
        retry({ delay: again }),
        takeUntil(stop),
      );
    }),
  );
}

/** An agent that has an `attend run` of its own needs no view here. */
function wantedViews(store: Store, sessions: readonly Hooked[]): Map<string, Hooked> {
  const manual = allWatchers(store, { manual: true });
  const isTaken = ({ agent, worktree }: Hooked): boolean =>
    manual.some(
      (run) => run.agentId === agent.id && run.worktree === worktree && isRunning(store.host, run.process, agent),
    );
  const wanted = sessions.filter((one) => statOf(one.worktree) && !isTaken(one));
  return new Map(wanted.map((one) => [`${one.agent.id} ${one.worktree}`, one]));
}
