import { lineMarks, type StaleFile } from '../../streams/sensors/stale-files.js';
import type { AgentInWorktree } from '../agents/agents.js';
import type { Session } from '../clients/session.js';
import type { FileStamp, FileState } from '../git/contents.js';
import type { Store } from '../store/store.js';
import { CLOCK_SLACK } from '../system/files.js';

/** A file as an agent last had it before it. */
export interface SeenFile extends AgentInWorktree {
  readonly file: string;
  readonly use: StaleFile['use'];
  readonly at: number;
  readonly stamp: string;
  readonly content: string;
  /** Set once the agent has been told that it is stale. It is `{}` if no edit is to be refused for that. */
  readonly stale: Partial<StaleFile> | null;
}

type Key = Pick<SeenFile, 'agentId' | 'worktree' | 'file'>;

// Each of an agent's hooks looks at so many files at most, the latest.
const MAX_FOLLOWED = 200;
const SEEN = `SELECT json_object('agentId', agent_id, 'worktree', worktree, 'file', file, 'use', use, 'at', at,
  'stamp', stamp, 'content', content, 'stale', json(stale)) AS json FROM seen_files`;
const ONE = 'agent_id = ? AND worktree = ? AND file = ?';

/** Those that its context still holds, and that it has not been told about. */
export function followedFiles(store: Store, { agentId, resetAt }: Session): SeenFile[] {
  const sql = `${SEEN} WHERE agent_id = ? AND at >= ? AND stale IS NULL ORDER BY at DESC LIMIT ?`;
  return store.allOfJson(sql, agentId, resetAt, MAX_FOLLOWED);
}

export function seenFile(store: Store, { agentId, worktree, file }: Key): SeenFile | undefined {
  return store.allOfJson<SeenFile>(`${SEEN} WHERE ${ONE}`, agentId, worktree, file)[0];
}

export const marksOf = ({ bytes }: FileState): Uint16Array | undefined =>
  bytes && !bytes.includes(0) ? lineMarks(bytes) : undefined;

export function seenLines(store: Store, { agentId, worktree, file }: Key): Uint16Array | undefined {
  const row = store.get<{ lines: string | null }>(`SELECT lines FROM seen_files WHERE ${ONE}`, agentId, worktree, file);
  return row?.lines == null ? undefined : new Uint16Array(Uint8Array.from(Buffer.from(row.lines, 'base64')).buffer);
}

export function putSeenFile(store: Store, seen: Key & Pick<SeenFile, 'use' | 'at'>, state: FileState): void {
  const { agentId, worktree, file, use, at } = seen;
  const marks = marksOf(state);
  const lines = marks ? Buffer.from(marks.buffer).toString('base64') : null;
  const sql = 'INSERT OR REPLACE INTO seen_files VALUES (?, ?, ?, ?, ?, ?, ?, NULL, ?)';
  store.run(sql, agentId, worktree, file, use, at, state.stamp, state.content, lines);
}

/** Notes another read of a file whose content is on record, which spares hashing it. Returns whether it was one. */
export function noteReread(store: Store, { agentId, worktree, file }: Key, { stamp, changedAt }: FileStamp): boolean {
  // A file that was hashed just as it changed may have changed again under the same stamp.
  const sql = `UPDATE seen_files SET use = 'read', at = ? WHERE ${ONE} AND stamp = ? AND at > ? AND stale IS NULL`;
  return store.run(sql, store.host.now(), agentId, worktree, file, stamp, changedAt + CLOCK_SLACK) > 0;
}

export function markStale(store: Store, { agentId, worktree, file }: Key, stale: Partial<StaleFile>): void {
  store.run(`UPDATE seen_files SET stale = ? WHERE ${ONE}`, JSON.stringify(stale), agentId, worktree, file);
}

/** Call this for files of whose change the agent hears by another line. */
export function markToldOf(store: Store, agent: AgentInWorktree, files: readonly string[]): void {
  for (const file of files) markStale(store, { ...agent, file }, {});
}
