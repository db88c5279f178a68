import { type Agent, agentById } from '../sessions/agents.js';
import type { Store } from '../store/store.js';
import { takePost, watcherAt } from '../store/watchers.js';
import { logFailure } from '../system/failure-log.js';
import { statOf } from '../system/files.js';
import { entryFile, installedBuild } from '../system/installation.js';
import { isAlive } from '../system/process-identity.js';

/** Launches the agent's watcher, unless one of this build runs, or one that the user started. */
export function ensureWatcher(store: Store, agentId: number, { quick = false } = {}): void {
  const build = installedBuild();
  const { project, worktree }: Agent = agentById(store, agentId);
  if (!build || !project || !worktree) return;
  const post = { agentId, worktree };

  function isManned(): boolean {
    const watcher = watcherAt(store, post);
    return !!watcher && (watcher.build ?? build) === build && isAlive(watcher.process, { quick }) !== false;
  }

  if (isManned() || !statOf(worktree)) return;
  // The post is taken in the child's name at once, so that the hooks that come while it starts launch no second one.
  store.write(() => {
    if (isManned()) return;
    const { spawn } = process.getBuiltinModule('node:child_process');
    // A child that inherited the hook's stdio would stall the turn.
    const child = spawn(process.execPath, [entryFile(), 'watcher', `${agentId}`], {
      cwd: worktree,
      detached: true,
      stdio: 'ignore',
    });
    child.on('error', ({ message }) => logFailure('watcher', `cannot start: ${message}`)).unref();
    if (child.pid) takePost(store, post, project, build, child.pid);
  });
}
