import type { Break } from '../../../streams/sensors/breaks.js';
import type { Change } from './changes.js';
import { type Git, Tree } from './objects.js';
import { confirm, suspectsOf } from './removals.js';

export interface Work {
  readonly commit: string;
  readonly changes: readonly Change[];
}

const MAX_SUSPECTS = 100;

/** What a merge would use and no longer have. `merge` gives its tree, and is called only if there is a suspect. */
export async function breaksBetween(
  git: Git,
  ours: Work,
  theirs: Work,
  merge: () => Promise<string>,
): Promise<Break[]> {
  const breaks: Break[] = [];
  for (const [removedBy, remover, user] of [
    ['theirs', theirs, ours],
    ['ours', ours, theirs],
  ] as const) {
    const suspects = suspectsOf(remover.changes, user.changes).slice(0, MAX_SUSPECTS);
    if (suspects.length === 0) continue;
    const removals = await confirm(suspects, new Tree(git, user.commit), new Tree(git, await merge()));
    breaks.push(...removals.map((removal) => ({ ...removal, removedBy })));
  }
  return breaks;
}
