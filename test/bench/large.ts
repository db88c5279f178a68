import { setTimeout as sleep } from 'node:timers/promises';
import { range } from './measure.ts';

const FILES = 20_000;
export const WORKTREES = 10;

export const pathOf = (i) => `src/d${i % 200}/f${i}.ts`;
export const contentOf = (i, changed, word = 'changed') =>
  range(20)
    .map((line) => `${line === changed ? word : 'line'} ${i}\n`)
    .join('');

/** Fills the sandbox's repository, and returns its new worktrees. */
export async function largeWorktrees(box) {
  for (const i of range(FILES)) box.write(pathOf(i), contentOf(i));
  box.sh('git config gc.auto 0 && git add . && git commit -qm files && git repack -adq');
  const trees = range(WORKTREES).map((t) => box.worktree(`w${t}`));
  // Until an index is a second newer than its files, git reads them all.
  await sleep(1100);
  for (const cwd of [box.repo, ...trees]) box.sh('git status', { cwd });
  return trees;
}
