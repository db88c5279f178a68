import {
  defer,
  filter,
  finalize,
  type MonoTypeOperatorFunction,
  map,
  merge,
  type Observable,
  pairwise,
  takeUntil,
  tap,
} from 'rxjs';
import { resumeOpen } from '../mail/channels.js';
import { agentById, markSeen } from '../sessions/agents/agents.js';
import { arrive } from '../sessions/agents/arrival.js';
import { isPerson } from '../sessions/agents/identity.js';
import { ringPresence } from '../store/doorbell.js';
import { HEARTBEAT, leaseOf, mayTakeOver, putLease } from '../store/leases.js';
import type { Store } from '../store/store.js';
import { leavePost, takePost, watcherAt } from '../store/watchers.js';
import { installedBuild } from '../system/installation.js';
import { stampOf } from '../system/processes/process-identity.js';
import type { Commons, Workspace } from './workspace.js';

/** Takes or renews a project's lease. Returns false if another watcher has the better right to it. */
export function holdLease(
  store: Store,
  project: string,
  build: string,
  slots: (before: string | null) => string | null,
): boolean {
  const [me, lease] = [stampOf(process.pid), leaseOf(store, project)];
  if (lease?.process === me && Math.abs(Date.now() - lease.beatAt) < HEARTBEAT && lease.slots) return true;
  return store.write(() => {
    const lease = leaseOf(store, project);
    if (lease?.process !== me && !mayTakeOver(lease, build)) return false;
    putLease(store, project, { process: me, build, slots: slots(lease?.slots ?? null) });
    return true;
  });
}

/** Emits once this process's own files have been replaced or removed. */
export function upgrades({ ticks }: Pick<Commons, 'ticks'>, build: string | undefined): Observable<unknown> {
  // For a moment in the middle of an upgrade there is no build at all.
  return ticks.pipe(
    map(installedBuild),
    pairwise(),
    filter(([before, now]) => now !== build && now === before),
  );
}

/** For a watcher that the user runs, one per agent and worktree. It ends when a newer one has taken the post. */
export function whileInPost<T>(workspace: Workspace): MonoTypeOperatorFunction<T> {
  const { store, agentId, place, attempt } = workspace;
  return (work) =>
    defer(() => {
      const id = takePost(store, workspace, place.project);
      const agent = agentById(store, agentId);
      arrive(store, agent, place, { onlooker: isPerson(agent) });
      resumeOpen(store, agentId);
      ringPresence(place.project);
      const heartbeat = workspace.ticks.pipe(tap(() => attempt(() => markSeen(store, agentById(store, agentId)))));
      const replaced = merge(workspace.bell('presence'), heartbeat).pipe(
        tap(() => store.assertPresent()),
        filter(() => watcherAt(store, workspace)?.id !== id),
        tap(() => workspace.warn('a newer watcher has taken over for this agent and worktree')),
      );
      const leave = (): void => {
        attempt(() => leavePost(store, id));
        ringPresence(place.project);
      };
      return work.pipe(takeUntil(replaced), finalize(leave));
    });
}
