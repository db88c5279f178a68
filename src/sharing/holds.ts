import { agentById } from '../agents/agents.js';
import { isSessionLive } from '../agents/presence.js';
import { sessionOf } from '../agents/sessions.js';
import { isAlive } from '../host/stamps.js';
import { ring } from '../store/bells.js';
import { isLifelineOpen } from '../store/liveness.js';
import type { Store } from '../store/store.js';
import { statOf } from '../system/files.js';

/** The scope of what spans all of a user's projects. Any other scope is a project's path. */
export const EVERY_PROJECT = '';

/** Something scarce that an agent has. It ends with its holder: see `stands`. */
export interface Hold {
  readonly id: number;
  readonly kind: 'lock' | 'port' | 'claim';
  readonly scope: string;
  /** A lock's or a port's name, or a claim's glob. */
  readonly name: string;
  /** A lock's program, a port's number, or a claim's note. */
  readonly value: string | null;
  /** Null once the agent has been removed, which only a port outlasts. */
  readonly agentId: number | null;
  readonly agent: string | null;
  readonly worktree: string;
  /** The stamps of a lock's processes, one a line, or that of the client of a claim's session. */
  readonly process: string | null;
  /** The name of the lifeline that a lock's holder keeps open. */
  readonly lifeline: string | null;
  /** How many commands a lock's holder allows at once, itself included. */
  readonly slots: number;
  /** For a lock that was taken again from inside, the id of the hold that first took its slot. */
  readonly slotId: number | null;
  readonly since: number;
  /** A claim's end, or the time until which a port is kept for a worktree that cannot be seen. */
  readonly until: number | null;
}

type NewHold = Pick<Hold, 'kind' | 'scope' | 'name' | 'agentId' | 'worktree'> &
  Partial<Pick<Hold, 'value' | 'process' | 'lifeline' | 'slots' | 'slotId' | 'until'>>;

export type HoldFilter = Partial<Pick<Hold, 'kind' | 'scope' | 'name'>>;

export const stampsIn = (process: Hold['process']): string[] => (process ? process.split('\n') : []);

export function stands(store: Store, { kind, agentId, worktree, process, lifeline, until }: Hold): boolean {
  const { host } = store;
  if (kind === 'port') return !!statOf(worktree);
  if (kind === 'lock')
    return (!!lifeline && isLifelineOpen(host, lifeline)) || stampsIn(process).some((stamp) => isAlive(host, stamp));
  if (host.now() >= (until ?? Infinity) || agentId === null) return false;
  if (process === null) return true;
  const session = sessionOf(store, agentId);
  return session?.process === process && isSessionLive(host, session, agentById(store, agentId));
}

const HOLDS = `SELECT holds.id, kind, scope, holds.name, value, agent_id AS agentId, agents.name AS agent, holds.worktree,
  process, lifeline, slots, slot_id AS slotId, since, until FROM holds LEFT JOIN agents ON agents.id = agent_id`;

/** The oldest first, with those that have ended and are yet to be removed. */
export function recordedHolds(store: Store, { kind, scope, name }: HoldFilter = {}): Hold[] {
  const sql = `${HOLDS}
    WHERE kind = ifnull(?1, kind) AND scope = ifnull(?2, scope) AND holds.name = ifnull(?3, holds.name) ORDER BY holds.id`;
  return store.all<Hold>(sql, kind ?? null, scope ?? null, name ?? null);
}

/** The claims whose time is up, and that are yet to be removed. */
export function lapsedClaims(store: Store, project?: string): Hold[] {
  const sql = `${HOLDS} WHERE kind = 'claim' AND scope = ifnull(?, scope) AND until <= ? ORDER BY holds.id`;
  return store.all<Hold>(sql, project ?? null, store.host.now());
}

/** Those that stand, the oldest first. */
export function holds(store: Store, filter: HoldFilter = {}): Hold[] {
  return recordedHolds(store, filter).filter((hold) => stands(store, hold));
}

/** Call in the same `store.write` as the check that it is free. Returns its id. */
export function addHold(store: Store, hold: NewHold): number {
  const { kind, scope, name, value = null, agentId, worktree, process = null, lifeline = null, until = null } = hold;
  const { slots = 1, slotId = null } = hold;
  const sql = `INSERT INTO holds (kind, scope, name, value, agent_id, worktree, process, lifeline, slots, slot_id, since, until)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`;
  const since = store.host.now();
  return store.insert(sql, kind, scope, name, value, agentId, worktree, process, lifeline, slots, slotId, since, until);
}

export function updateHold(store: Store, id: number, changes: Pick<NewHold, 'value' | 'process' | 'until'>): void {
  const { value = null, process = null, until = null } = changes;
  const sql = 'UPDATE holds SET value = ifnull(?, value), process = ifnull(?, process), until = ifnull(?, until)';
  store.run(`${sql} WHERE id = ?`, value, process, until, id);
}

/** Rouses the waiters. Returns false if the hold was gone. */
export function dropHold(store: Store, id: number): boolean {
  const dropped = store.run('DELETE FROM holds WHERE id = ?', id) > 0;
  if (dropped) store.afterCommit(() => ring(store.host, 'sharing'));
  return dropped;
}
