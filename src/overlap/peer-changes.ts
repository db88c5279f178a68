import type { Store } from '../store/store.js';

// What an agent should know before it edits a file. Its watcher keeps that in the store, for hooks to read.

/** Somebody else's interest in some files. */
export interface PeerChange {
  /** An agent is told once for each file and party. */
  readonly party: string;
  /** The trunk, or the agents of a worktree. */
  readonly names: readonly string[];
  /** The branch of that worktree. */
  readonly branch?: string | null;
  /** The worktrees whose copies of the files it concerns, by their places in the list of all. */
  readonly worktrees: readonly number[];
  readonly files: readonly string[];
  readonly reason: Change;
}

/** The party has changed the files since the commit `base`: in its worktree, or by that commit. */
export interface Change {
  readonly base: string;
  readonly now: { readonly worktree: string } | { readonly commit: string };
}

interface PeerChanges {
  /** The agent's own. */
  readonly worktree: string;
  readonly guard: boolean;
  /** Most changes concern nearly all of them, so each is spelt out once. */
  readonly worktrees?: readonly string[];
  readonly peerChanges: readonly PeerChange[];
}

/** Nothing unless they name one of the files, since a hook has no time to parse thousands of others. */
export function peerChangesOf(store: Store, agentId: number, files: readonly string[]): PeerChanges | undefined {
  const sql = `SELECT changes FROM peer_changes WHERE agent_id = ?
    AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(changes, value))`;
  const names = JSON.stringify(files.map((file) => JSON.stringify(file)));
  const row = files.length > 0 ? store.get<{ changes: string }>(sql, agentId, names) : undefined;
  return row && JSON.parse(row.changes);
}

export function putPeerChanges(store: Store, agentId: number, changes: PeerChanges): void {
  if (changes.peerChanges.length === 0) dropPeerChanges(store, agentId);
  else store.run('INSERT OR REPLACE INTO peer_changes VALUES (?, ?)', agentId, JSON.stringify(changes));
}

export function dropPeerChanges(store: Store, agentId: number): void {
  store.run('DELETE FROM peer_changes WHERE agent_id = ?', agentId);
}
