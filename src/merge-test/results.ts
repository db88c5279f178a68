// What the tests have said of each tree, and the pairs that were last found to fail together.
import { join } from 'node:path';
import type { Seen } from '../git/merge/capture.js';
import { shortHash } from '../host/paths.js';
import { ring } from '../store/bells.js';
import type { Store } from '../store/store.js';
import { fingerprint } from '../system/files.js';

export interface TreeVerdict {
  /** How many runs in a row have failed. It is 0 for a tree that has passed. */
  readonly failures: number;
  readonly why: string;
}

export function verdictOn(store: Store, key: string): TreeVerdict | undefined {
  return store.get('SELECT failures, why FROM tested_trees WHERE key = ?', key);
}

export function putVerdict(store: Store, key: string, { failures, why }: TreeVerdict): void {
  store.run(
    'INSERT OR REPLACE INTO tested_trees (key, failures, why, at) VALUES (?, ?, ?, ?)',
    key,
    failures,
    why,
    store.host.now(),
  );
}

export interface TestBreak {
  /** The one that should adapt. */
  readonly worktree: string;
  /** Null for the trunk, which `trunk` names. */
  readonly other: string | null;
  readonly trunk: string;
  readonly command: string;
  readonly why: string;
  /** The two worktrees' stamps when they were tested. */
  readonly stamps: string;
}

/** It changes whenever the worktree's work does. */
export const stampOfWork = ({ worktree, head, uncommitted }: Seen): string =>
  shortHash(`${head} ${uncommitted.map(({ path }) => fingerprint(join(worktree, path)))}`);

export function testBreaksIn(store: Store, project: string): TestBreak[] {
  return store.all('SELECT worktree, other, trunk, command, why, stamps FROM test_breaks WHERE project = ?', project);
}

/** Replaces those among the worktrees that were tested. */
export function putTestBreaks(
  store: Store,
  project: string,
  tested: readonly string[],
  breaks: readonly TestBreak[],
): void {
  const among = 'IN (SELECT value FROM json_each(?2))';
  store.write(() => {
    store.run(
      `DELETE FROM test_breaks WHERE project = ?1 AND worktree ${among} AND (other IS NULL OR other ${among})`,
      project,
      JSON.stringify(tested),
    );
    const sql =
      'INSERT INTO test_breaks (project, worktree, other, trunk, command, why, stamps, at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)';
    for (const { worktree, other, trunk, command, why, stamps } of breaks)
      store.run(sql, project, worktree, other, trunk, command, why, stamps, store.host.now());
  });
  ring(store.host, 'tests', project);
}
