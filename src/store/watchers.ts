import type { Post } from '../sessions/agents.js';
import { stampOf } from '../system/process-identity.js';
import { ring } from './doorbell.js';
import type { Store } from './store.js';

interface Watcher extends Post {
  readonly id: number;
  readonly project: string;
  readonly process: string;
  /** Which build of attend a hook launched; null for a watcher that the user runs. */
  readonly build: string | null;
}

const WATCHER = 'id, agent_id AS agentId, worktree, project, process, build';

/** Takes the post from whoever holds it, and returns the id of the row. */
export function takePost(store: Store, post: Post, project: string, build: string | null, pid = process.pid): number {
  const id = store.insert(
    'INSERT OR REPLACE INTO watchers (agent_id, worktree, project, process, build) VALUES (?, ?, ?, ?, ?)',
    ...[post.agentId, post.worktree, project, stampOf(pid), build],
  );
  ring('presence');
  return id;
}

export function leavePost(store: Store, id: number): void {
  if (store.run('DELETE FROM watchers WHERE id = ?', id) > 0) ring('presence');
}

export function watcherAt(store: Store, { agentId, worktree }: Post): Watcher | undefined {
  return store.get<Watcher>(`SELECT ${WATCHER} FROM watchers WHERE agent_id = ? AND worktree = ?`, agentId, worktree);
}

export function allWatchers(store: Store): Watcher[] {
  return store.all<Watcher>(`SELECT ${WATCHER} FROM watchers`);
}
