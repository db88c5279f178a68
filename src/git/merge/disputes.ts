// Whose change is on each side of a conflict or a break, and which came later.
import type { Break } from '../../../streams/sensors/breaks.js';
import { TRUNK_REMOTES } from '../work-branch.js';
import { type Spot, whenChanged } from './change-time.js';
import { MAX_COMMITS } from './history.js';
import type { Pair } from './pairs.js';
import { ifMissing, type Scratch } from './scratch.js';
import type { WorktreeSide } from './side.js';
import type { Verdict } from './verdict.js';

export interface Dispute {
  readonly pair: Pair;
  /** Names it, the same from both sides. */
  readonly subject: string;
  /** For a trunk, the worktrees from which its change came. */
  readonly landedFrom: readonly string[];
  isOursLater(): Promise<boolean>;
}

const MADE_HERE = /^(\w+) (commit|cherry-pick|revert|[^:]*\((pick|reword|squash|fixup|continue)\))/;

/** `sides` are those among which the origin of a trunk's change is sought. */
export function conflictDispute(
  scratch: Scratch,
  pair: Pair,
  verdict: Verdict,
  sides: WorktreeSide[],
): Promise<Dispute> {
  const { file, ours, theirs, lines, hunks } = verdict;
  const spots = [
    { path: ours.path, lines },
    { path: theirs.path, lines: hunks.map((hunk) => hunk.theirs.lines) },
  ] as const;
  return disputeOf(scratch, pair, `conflict ${file}`, spots, sides, [file]);
}

export function breakDispute(scratch: Scratch, pair: Pair, found: Break, sides: WorktreeSide[]): Promise<Dispute> {
  const { kind, name, file, movedTo, usedIn, line, changedBy } = found;
  const change = { path: name ? file : (movedTo ?? file) };
  const use: Spot = { path: usedIn, lines: kind === 'number' || kind === 'parent' ? [] : [[line, line]] };
  const subject = [kind, name, ...[file, usedIn].sort()].join(' ');
  return disputeOf(
    scratch,
    pair,
    subject,
    changedBy === 'ours' ? [change, use] : [use, change],
    sides,
    changedBy === 'ours' ? [] : [file],
  );
}

async function disputeOf(
  scratch: Scratch,
  pair: Pair,
  subject: string,
  [our, their]: readonly [Spot, Spot],
  sides: WorktreeSide[],
  alsoAt: string[],
): Promise<Dispute> {
  const { ours, theirs } = pair;
  async function isOursLater(): Promise<boolean> {
    const times = [await whenChanged(scratch, ours, our), await whenChanged(scratch, theirs, their)] as const;
    return times[0] === times[1] ? ours.worktree > `${theirs.worktree}` : times[0] > times[1];
  }
  const isSought = sides.length > 0 && !theirs.worktree;
  const landedFrom = isSought ? await originsOf(scratch, pair, [...alsoAt, their.path], sides) : [];
  return { pair, subject, landedFrom, isOursLater: () => isOursLater().catch(ifMissing(() => true)) };
}

/** The worktrees in which the trunk's change to a file was made. One that is on the trunk may only have merged it. */
async function originsOf(scratch: Scratch, pair: Pair, files: string[], sides: WorktreeSide[]): Promise<string[]> {
  const { ours, theirs } = pair;
  const commits = await scratch.lines(['rev-list', `-${MAX_COMMITS}`, theirs.head, '--not', ours.head, '--', ...files]);
  const origins: string[] = [];
  for (const { worktree, branch, head, history } of sides) {
    const isOnTrunk = [branch, ...TRUNK_REMOTES.map((remote) => `${remote}/${branch}`)].includes(theirs.branch);
    if (worktree === ours.worktree || isOnTrunk) continue;
    const made = await commitsMadeIn(scratch, worktree, head);
    if (commits.some((commit) => made.has(commit) || commit === history.landedAs)) origins.push(worktree);
  }
  return origins;
}

/** The commits that were made in a worktree, as far as its reflog tells. */
function commitsMadeIn(scratch: Scratch, worktree: string, head: string): Promise<Set<string>> {
  return scratch.remember(['made', worktree, head], async () => {
    const args = ['log', '--walk-reflogs', '--no-show-signature', '--format=%H %gs', `-${MAX_COMMITS}`, 'HEAD', '--'];
    const entries = await scratch.linesIn(worktree, args, { accept: () => true });
    return new Set(entries.flatMap((entry) => MADE_HERE.exec(entry)?.[1] ?? []));
  });
}
