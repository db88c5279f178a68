import { MINUTE } from '../../streams/sensor.js';
import type { Outline } from '../git/merge/own-work.js';
import { ring } from '../store/bells.js';
import type { Store } from '../store/store.js';
import { clonesOf, graceStart, marksOf } from './machines.js';
import { isSameProject } from './marks.js';

/** The most of one worktree that other machines are told. */
export const MAX_FILES = 2000;

// On a linked machine the overlap survey records what each worktree has changed, and the relay tells the others.

/** The part of a worktree's changes that these agents have made. */
export type Changes<Author> = Outline & { readonly agents: readonly Author[] };

export interface WorktreeChanges {
  readonly project: string;
  readonly worktree: string;
  /** The changes name their agents by id. */
  readonly changes: readonly Changes<number>[];
}

/** Its agents are named `NAME@MACHINE`. */
export type RemoteChanges = Changes<string> & { readonly machine: string };

/** Past this age, the relay asks for a new survey. At twice that, nobody is surveying. */
export const FRESH_FOR = 5 * MINUTE;

export function recordChanges(store: Store, all: readonly WorktreeChanges[]): void {
  for (const { project, worktree, changes } of all) {
    const text = JSON.stringify(changes);
    const isKnown = 'SELECT 1 FROM own_changes WHERE worktree = ? AND changes = ? AND at > ?';
    if (store.get(isKnown, worktree, text, store.host.now() - FRESH_FOR / 2)) continue;
    store.run('INSERT OR REPLACE INTO own_changes VALUES (?, ?, ?, ?)', worktree, project, text, store.host.now());
    ring(store.host, 'sharing');
  }
}

export function recordedChanges(store: Store): (WorktreeChanges & { readonly at: number })[] {
  const sql = 'SELECT project, worktree, changes, at FROM own_changes WHERE at > ? ORDER BY worktree';
  return store
    .all<{ project: string; worktree: string; changes: string; at: number }>(sql, store.host.now() - 2 * FRESH_FOR)
    .map((row) => ({ ...row, changes: JSON.parse(row.changes) }));
}

/** Replaces all that a machine has told of its changes. */
export function putRemoteChanges(store: Store, machine: string, all: readonly { readonly marks: string }[]): void {
  const before = store.all<{ marks: string }>('DELETE FROM remote_changes WHERE machine = ? RETURNING marks', machine);
  for (const { marks, ...changes } of all)
    store.run('INSERT INTO remote_changes VALUES (?, ?, ?)', machine, marks, JSON.stringify(changes));
  const touched = [...before, ...all].map(({ marks }) => marks);
  for (const project of clonesOf(store, ...touched)) store.afterCommit(() => ring(store.host, 'remote', project));
}

/** Gives what has changed in the project's clones on other machines. */
export function remoteChangesIn(store: Store, project: string): RemoteChanges[] {
  const own = marksOf(store, project);
  const sql = `SELECT machine, remote.marks, changes FROM remote_changes AS remote
    CROSS JOIN machines ON name = machine WHERE heard_at > ?`;
  return store
    .all<{ machine: string; marks: string; changes: string }>(sql, graceStart(store.host))
    .filter(({ marks }) => isSameProject(own, marks))
    .map(({ machine, changes: text }) => {
      const changes: Changes<string> = JSON.parse(text);
      return { ...changes, machine, agents: changes.agents.map((name) => `${name}@${machine}`) };
    });
}
