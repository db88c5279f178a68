import { defer, filter, finalize, interval, type MonoTypeOperatorFunction, merge, takeUntil, tap } from 'rxjs';
import { SECOND } from '../../streams/sensor.js';
import { resumeOpen } from '../mail/channels.js';
import { agentById, markSeen } from '../sessions/agents.js';
import { arrive } from '../sessions/arrival.js';
import { leavePost, takePost, watcherAt } from '../store/watchers.js';
import type { Workspace } from './workspace.js';

/** How often a watcher checks on the things that ring no doorbell. */
export const TICK = 2 * SECOND;

/** One watcher runs per agent and worktree. This takes the post, and ends the stream when a newer watcher has. */
export function whileInPost<T>(workspace: Workspace, build: string | null = null): MonoTypeOperatorFunction<T> {
  const { store, agentId, place, attempt } = workspace;
  return (work) =>
    defer(() => {
      const id = takePost(store, workspace, place.project, build);
      arrive(store, agentById(store, agentId), place);
      if (!build) resumeOpen(store, agentId);
      const heartbeat = interval(TICK).pipe(tap(() => attempt(() => markSeen(store, agentById(store, agentId)))));
      const replaced = merge(workspace.bell('presence'), heartbeat).pipe(
        filter(() => watcherAt(store, workspace)?.id !== id),
        tap(() => workspace.detached || workspace.warn('a newer watcher has taken over for this agent and worktree')),
      );
      return work.pipe(
        takeUntil(replaced),
        finalize(() => attempt(() => leavePost(store, id))),
      );
    });
}
