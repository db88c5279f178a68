import { defer, filter, finalize, type MonoTypeOperatorFunction, merge, takeUntil, tap } from 'rxjs';
import { agentById, markSeen } from '../agents/agents.js';
import { isPerson } from '../agents/person.js';
import { registerWatcher, removeWatcher, watcherAt } from '../agents/watchers.js';
import { resumeOpen } from '../mail/channels.js';
import { arrive } from '../sessions/arrival.js';
import { ringPresence } from '../store/bells.js';
import type { Workspace } from './workspace.js';

/** For a watcher that the user runs, one per agent and worktree. It ends when a newer one has taken its place. */
export function untilReplaced<T>(workspace: Workspace): MonoTypeOperatorFunction<T> {
  const { host, store, agentId, place, attempt } = workspace;
  return (work) =>
    defer(() => {
      const id = registerWatcher(store, workspace, place.project);
      const agent = agentById(store, agentId);
      arrive(store, agent, place, { onlooker: isPerson(host, agent) });
      resumeOpen(store, agentId);
      ringPresence(host, place.project);
      const heartbeat = workspace.ticks.pipe(tap(() => attempt(() => markSeen(store, agentById(store, agentId)))));
      const replaced = merge(workspace.bell('presence'), heartbeat).pipe(
        tap(() => store.assertPresent()),
        filter(() => watcherAt(store, workspace)?.id !== id),
        tap(() => workspace.warn('a newer watcher has taken over for this agent and worktree')),
      );
      const leave = (): void => {
        attempt(() => removeWatcher(store, id));
        ringPresence(host, place.project);
      };
      return work.pipe(takeUntil(replaced), finalize(leave));
    });
}
