// Runs a project's own tests on what its worktrees would be once merged.
import { basename, join } from 'node:path';
import { finalize, type Observable, using } from 'rxjs';
import { someOf } from '../../streams/format.js';
import { fetchedTrunk } from '../git/fetched-trunk.js';
import { type Ask, asking, gitSettings } from '../git/git.js';
import { capture, type Seen } from '../git/merge/capture.js';
import { ChangedPaths, mergeBases } from '../git/merge/changes.js';
import { merge } from '../git/merge/merge.js';
import { type Scratch, ScratchFolder } from '../git/merge/scratch.js';
import { sideOf } from '../git/merge/side.js';
import { trunksOf } from '../git/merge/trunks.js';
import { gitStatus } from '../git/status.js';
import type { Store } from '../store/store.js';
import { changedAt } from '../system/files.js';
import { locate, type Place } from '../system/place.js';
import { Checkout } from './checkout.js';
import { type Narrowed, narrow, type Trials } from './narrow.js';
import {
  putTestBreaks,
  putVerdict,
  stampOfWork,
  type TestBreak,
  type TreeVerdict,
  testBreaksIn,
  verdictOn,
} from './results.js';
import type { MergeTest } from './settings.js';

/** A worktree's work, committed or not, as one commit. */
interface Candidate {
  readonly worktree: string;
  readonly commit: string;
  readonly stamp: string;
  readonly changedAt: number;
  /** The trunk has commits that it lacks. */
  readonly isBehind: boolean;
}

export interface Tested {
  /** The sides that were left out, and are no concern of a merge. */
  readonly notes: string[];
  /** Why a break may have been missed. */
  readonly gaps: string[];
}

/** Stores the pairs that fail together. `worktrees` are those of the repository at `place` that count. */
export function testMerges(
  store: Store,
  place: Required<Place>,
  worktrees: readonly string[],
  test: MergeTest,
): Observable<Tested> {
  const { host } = store;
  const { commonDir } = place.git;
  const scratchFolder = new ScratchFolder(host, commonDir);
  let release: (() => void) | undefined;
  return using(
    () => ({ unsubscribe: () => scratchFolder.remove() }),
    () =>
      asking(async (ask) => {
        const checkout = new Checkout(host, place.project, test, ask);
        release = await checkout.take();
        const fetched = fetchedTrunk(host, commonDir);
        const scratch = scratchFolder.open(
          await ask(gitSettings(host, place.worktree)),
          ask,
          fetched && [fetched.folder],
        );
        const trunk = (await trunksOf(scratch, commonDir, test.trunk, fetched)).at(-1);
        if (!trunk) return { notes: [], gaps: ['there is no trunk to merge into'] };
        const outcome: Tested = { notes: [], gaps: [] };
        const all = await candidatesAmong(store, scratch, ask, worktrees, trunk.commit, outcome);
        const trials = new MergeTrials(store, scratch, checkout, place.worktree, trunk.commit);
        const sides = await trials.mergingCleanly(lastPairFirst(all, testBreaksIn(store, place.project)));
        for (const { worktree } of all.filter((one) => !sides.includes(one)))
          outcome.notes.push(`${basename(worktree)} conflicts with the others, and was not tested`);
        const hasNothingToMerge = sides.length < 2 && !sides[0]?.isBehind;
        const found = await narrow(hasNothingToMerge ? [] : sides, trials);
        const breaks: TestBreak[] = [];
        for (const pair of found.pairs)
          breaks.push({
            ...sidesOf(pair),
            trunk: trunk.name,
            command: test.command.join(' '),
            why: await trials.whyFails(pair.filter((one) => !!one)),
          });
        putTestBreaks(store, place.project, worktrees, breaks);
        return describe(outcome, found, trunk.name, test, found.isTrunkRed ? await trials.whyFails([]) : '');
      }).pipe(finalize(() => release?.())),
  );
}

function sidesOf([first, second]: readonly [Candidate, Candidate?]): Pick<TestBreak, 'worktree' | 'other' | 'stamps'> {
  const [adapts, stays] = second && second.changedAt > first.changedAt ? [second, first] : [first, second];
  return { worktree: adapts.worktree, other: stays?.worktree ?? null, stamps: `${adapts.stamp} ${stays?.stamp ?? ''}` };
}

function describe(
  outcome: Tested,
  found: Narrowed<Candidate>,
  trunk: string,
  { command }: MergeTest,
  why: string,
): Tested {
  const name = command.join(' ');
  const namesOf = (sides: readonly Candidate[]): string =>
    someOf(
      sides.map(({ worktree }) => basename(worktree)),
      10,
    );
  return {
    notes: [
      ...outcome.notes,
      ...found.redAlone.map((side) => `${namesOf([side])} fails ${name} by itself, and was left out`),
    ],
    gaps: [
      ...outcome.gaps,
      ...(found.isTrunkRed ? [`${trunk} fails ${name} by itself, so no merge can be judged: ${why}`] : []),
      ...found.unexplained.map(
        (sides) => `${namesOf(sides)} fail ${name} together, though no two of them were found to`,
      ),
    ],
  };
}

/** A pair that failed last time most likely still does, and the search is shortest for one that comes first. */
function lastPairFirst(all: readonly Candidate[], earlier: readonly TestBreak[]): Candidate[] {
  const wasBroken = ({ worktree }: Candidate): number =>
    Number(earlier.some((one) => one.worktree === worktree || one.other === worktree));
  return all.toSorted((a, b) => wasBroken(b) - wasBroken(a));
}

async function candidatesAmong(
  { host }: Store,
  scratch: Scratch,
  ask: Ask,
  worktrees: readonly string[],
  trunk: string,
  outcome: Tested,
): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const worktree of worktrees.filter((one) => locate(one).worktree === one && locate(one).git).sort()) {
    const seen: Seen = { ...(await ask(gitStatus(host, worktree))), worktree };
    const stamp = stampOfWork(seen);
    const side =
      seen.head && seen.conflicts.length === 0 && (await sideOf(scratch, { ...seen, head: seen.head }, [trunk]));
    if (!side || side.changedPaths.files.size === 0) continue;
    const everything = new ChangedPaths(seen.uncommitted.map(({ path }) => path));
    const { commit, tooLarge } = await capture(scratch, seen, [side.head], everything);
    const untaken = [...tooLarge, ...(seen.bulkFolders ?? [])];
    const times = [...side.changedPaths.files].map((path) => changedAt(join(worktree, path)));
    if (untaken.length > 0)
      outcome.gaps.push(`${basename(worktree)} was not tested, since ${someOf(untaken)} is too large to copy`);
    else
      candidates.push({
        worktree,
        commit,
        stamp,
        changedAt: times.reduce((a, b) => Math.max(a, b)),
        isBehind: (await mergeBases(scratch, commit, trunk))[0] !== trunk,
      });
  }
  return candidates;
}

/** Merges sides into the trunk and tests the result. A tree is tested once, and a second time only to confirm a failure. */
class MergeTrials implements Trials<Candidate> {
  /** A setup may fail for want of a network, so its failure counts for this run only. */
  readonly #failedSetups = new Map<string, TreeVerdict>();

  constructor(
    readonly store: Store,
    readonly scratch: Scratch,
    readonly checkout: Checkout,
    readonly worktree: string,
    readonly trunk: string,
  ) {}

  async mergingCleanly(all: readonly Candidate[]): Promise<Candidate[]> {
    const sides: Candidate[] = [];
    for (const side of all) if (await this.#treeOf([...sides, side])) sides.push(side);
    return sides;
  }

  async passes(sides: readonly Candidate[]): Promise<boolean> {
    return this.#passes(await this.#treeOf(sides), 1);
  }

  async failsAgain(sides: readonly Candidate[]): Promise<boolean> {
    return !(await this.#passes(await this.#treeOf(sides), 2));
  }

  passesWithoutTrunk({ commit, isBehind }: Candidate): Promise<boolean> | undefined {
    return isBehind ? this.#treeIn(commit).then((tree) => this.#passes(tree, 1)) : undefined;
  }

  async whyFails(sides: readonly Candidate[]): Promise<string> {
    return this.#verdictOn(this.#keyOf(`${await this.#treeOf(sides)}`))?.why ?? '';
  }

  #verdictOn(key: string): TreeVerdict | undefined {
    return verdictOn(this.store, key) ?? this.#failedSetups.get(key);
  }

  /** Nothing if they conflict. */
  async #treeOf(sides: readonly Candidate[]): Promise<string | undefined> {
    let commit = this.trunk;
    let tree = await this.#treeIn(commit);
    for (const side of sides) {
      const merged = await merge(this.scratch, this.worktree, commit, side.commit);
      if (merged.conflicts.length > 0) return undefined;
      tree = merged.tree;
      commit = this.scratch.commit(tree, [commit, side.commit]);
    }
    return tree;
  }

  async #treeIn(commit: string): Promise<string> {
    return `${await this.scratch.lines(['rev-parse', `${commit}^{tree}`])}`;
  }

  #keyOf(tree: string): string {
    const { command, setup } = this.checkout.test;
    return JSON.stringify([tree, command, setup]);
  }

  async #passes(tree: string | undefined, tries: number): Promise<boolean> {
    if (!tree) return true;
    const key = this.#keyOf(tree);
    let verdict = this.#verdictOn(key);
    while (!verdict || (verdict.failures > 0 && verdict.failures < tries)) {
      const failure = await this.checkout.failureOf(this.scratch, tree);
      verdict = failure ? { failures: (verdict?.failures ?? 0) + 1, why: failure.why } : { failures: 0, why: '' };
      if (failure?.isOfSetup) this.#failedSetups.set(key, verdict);
      else putVerdict(this.store, key, verdict);
    }
    return verdict.failures === 0;
  }
}
