import { DAY, SECOND } from '../../streams/sensor.js';
import { openSessionOf } from '../agents/sessions.js';
import { stateOf } from '../clients/index.js';
import { isAlive } from '../host/stamps.js';
import type { Store } from '../store/store.js';
import type { ToolCall } from './attribution.js';
import { joined, type Reach } from './reach.js';

/** Tells an agent's calls apart between the hook before one and the hook after it. */
export interface CallKey {
  readonly agentId: number;
  readonly key: string;
}

export type Reaches = ReadonlyMap<string, Reach>;

/** A call that has just ended, in one worktree. */
export interface EndedCall extends ToolCall {
  readonly worktree: string;
  readonly endedAt: number;
  /** A hook came before it, so its start is known. */
  readonly wasAnnounced: boolean;
}

type Row = Omit<ToolCall, 'reach'> & { readonly id: number; readonly worktree: string; readonly reach: string };

const CALL = 'id, agent_id AS agentId, worktree, started_at AS startedAt, ended_at AS endedAt, reach';
// No hook follows an edit that has failed.
const LONGEST_EDIT = 5 * SECOND;

function insertCall(store: Store, key: string, worktree: string, call: ToolCall): void {
  const sql = 'INSERT INTO tool_calls (agent_id, worktree, key, started_at, ended_at, reach) VALUES (?, ?, ?, ?, ?, ?)';
  store.run(sql, call.agentId, worktree, key, call.startedAt, call.endedAt, JSON.stringify(call.reach));
}

/** Call under the write lock. It takes the place of an earlier try that never reported back. */
export function beginCall(store: Store, { agentId, key }: CallKey, reaches: Reaches, isSubagents?: boolean): void {
  store.run('DELETE FROM tool_calls WHERE agent_id = ? AND ended_at IS NULL AND key = ?', agentId, key);
  for (const [worktree, reach] of reaches)
    insertCall(store, key, worktree, {
      agentId,
      startedAt: store.host.now(),
      endedAt: null,
      reach: { ...reach, isSubagents },
    });
}

/** Call under the write lock. `since` stands for the start of one that no hook announced. A repeat changes nothing. */
export function endCall(store: Store, { agentId, key }: CallKey, reaches: Reaches, since: number, at: number) {
  const sql = `SELECT ${CALL} FROM tool_calls WHERE agent_id = ?1 AND ended_at IS NULL AND key = ?2 AND started_at <= ?3
    UNION ALL SELECT ${CALL} FROM tool_calls WHERE agent_id = ?1 AND ended_at = ?3 AND key = ?2`;
  const rows = store.all<Row>(sql, agentId, key, at);
  if (rows.some(({ endedAt }) => endedAt !== null)) return [];
  const announced = new Map(rows.map(({ worktree, reach }): [string, Reach] => [worktree, JSON.parse(reach)]));
  for (const { id } of rows) store.run('DELETE FROM tool_calls WHERE id = ?', id);

  return [...new Set([...announced.keys(), ...reaches.keys()])].map((worktree): EndedCall => {
    const reach = joined(announced.get(worktree), reaches.get(worktree) ?? {});
    const call = { agentId, startedAt: rows[0]?.startedAt ?? since, endedAt: at, reach };
    insertCall(store, key, worktree, call);
    if (reach.logs)
      insertCall(store, '', worktree, { ...call, endedAt: at + DAY, reach: { extent: 'named', paths: reach.logs } });
    return { ...call, worktree, wasAnnounced: rows.length > 0 };
  });
}

export function isCallOpen(store: Store, { agentId, key }: CallKey): boolean {
  return !!store.get('SELECT 1 FROM tool_calls WHERE agent_id = ? AND ended_at IS NULL AND key = ?', agentId, key);
}

/** For those that were denied or interrupted, and so never report back. */
export function dropOpenCalls(store: Store, agentId: number, isOver: (reach: Reach) => boolean): void {
  for (const { id, reach } of store.all<Row>(
    `SELECT ${CALL} FROM tool_calls WHERE agent_id = ? AND ended_at IS NULL`,
    agentId,
  ))
    if (isOver(JSON.parse(reach))) store.run('DELETE FROM tool_calls WHERE id = ?', id);
}

/** Those that were running in a worktree at that time or have run since. */
export function callsSince(store: Store, worktree: string, since: number): ToolCall[] {
  const sql = `SELECT ${CALL} FROM tool_calls WHERE worktree = ?1 AND ended_at IS NULL
    UNION ALL SELECT ${CALL} FROM tool_calls WHERE worktree = ?1 AND ended_at >= ?2`;
  return store
    .all<Row>(sql, worktree, since - 1)
    .map((row) => ({ ...row, reach: JSON.parse(row.reach) }))
    .filter((call) => call.endedAt !== null || isRunning(store, call));
}

/** Not while it waits for the user's approval, and not after Esc, when the user may well be editing. */
function isRunning(store: Store, { agentId, startedAt, reach }: ToolCall): boolean {
  const { host } = store;
  const session = openSessionOf(store, agentId);
  if (!session || isAlive(host, session.process, { quick: true }) === false) return false;
  if (reach.isEdit) return host.now() - startedAt < LONGEST_EDIT;
  const { status, statusSince } = stateOf(host, session);
  return status === 'working' || (statusSince ?? Infinity) < startedAt;
}

/** The agents that may have changed something in a worktree lately. */
export function callersIn(store: Store, worktree: string): number[] {
  const sql = 'SELECT DISTINCT agent_id AS id FROM tool_calls WHERE worktree = ?';
  return store.all<{ id: number }>(sql, worktree).map(({ id }) => id);
}
