import { join } from 'node:path';
import picomatch from 'picomatch';
import type { FileOverlap } from '../../streams/sensors/overlap.js';
import { changedAt, modifiedAt } from '../system/files.js';
import { locate } from '../system/place.js';
import { type Ask, breathe } from './asking.js';
import { type GitStatus, gitStatus, lastStatus } from './git.js';
import { type History, historyOf } from './history.js';
import { type Pair, verdictKey, verdictOn } from './verdict.js';

const LOCKFILES: readonly string[] = [
  ...['*.lock', '*.lockb', '*-lock.json', '*-lock.yaml', '*.lock.json', '*.lock.hcl', '*.lockfile'],
  ...['npm-shrinkwrap.json', 'go.sum', 'Package.resolved'],
];

interface Comparison {
  readonly overlaps: readonly FileOverlap[];
  /** The deadline passed before every file was compared. */
  readonly partial: boolean;
}

interface Round {
  readonly ask: Ask;
  readonly deadline: number;
}

/** A worktree as one survey found it. */
export interface Seen extends GitStatus {
  readonly worktree: string;
  readonly uncommitted: readonly string[];
}

interface Remembered {
  readonly heads: string;
  readonly history: History | undefined;
  verdicts: Map<string, { readonly key: string; readonly overlap: FileOverlap | undefined }>;
}

// File times come from a coarser clock than ours.
const CLOCK_SLACK = 20;
const FILES_PER_BREATH = 200;

/** Compares worktrees two at a time, and writes nothing in the repository. It remembers its verdicts. */
export class Comparer {
  readonly #pairs = new Map<string, Remembered>();
  readonly #ignored: (file: string) => boolean;

  constructor(ignore: readonly string[] = LOCKFILES) {
    // As in .gitignore, a glob holds at any depth unless it has a slash inside, and for all below a folder.
    const globs = ignore.map((glob) => (/\/./.test(glob) ? glob : `**/${glob}`).replace(/^\.?\/|\/$/g, ''));
    this.#ignored = picomatch(
      globs.flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true },
    );
  }

  async compare(ours: Seen, theirs: Seen, { ask, deadline }: Round): Promise<Comparison> {
    const [id, heads] = [`${ours.worktree}\0${theirs.worktree}`, `${ours.head} ${theirs.head}`];
    let remembered = this.#pairs.get(id);
    if (remembered?.heads !== heads) {
      const history = await historyOf(ours.worktree, ours, theirs, remembered?.history, ask);
      remembered = { heads, history, verdicts: remembered?.verdicts ?? new Map() };
      this.#pairs.set(id, remembered);
    }
    const { history } = remembered;
    if (!history) return { overlaps: [], partial: false };
    const pair: Pair = {
      base: history.base,
      ours: { worktree: ours.worktree, changed: [...new Set([...ours.uncommitted, ...history.ours])] },
      theirs: { worktree: theirs.worktree, changed: [...new Set([...theirs.uncommitted, ...history.theirs])] },
    };
    return this.#judge(pair, remembered, ask, deadline);
  }

  /** Drops what it remembers of any other worktree. */
  keepOnly(worktrees: readonly string[]): void {
    for (const id of this.#pairs.keys())
      if (!id.split('\0').every((tree) => worktrees.includes(tree))) this.#pairs.delete(id);
  }

  async #judge(pair: Pair, remembered: Remembered, ask: Ask, deadline: number): Promise<Comparison> {
    const theirs = new Set(pair.theirs.changed);
    const files = pair.ours.changed.filter((file) => theirs.has(file) && !this.#ignored(file));
    const verdicts: Remembered['verdicts'] = new Map();
    let partial = false;
    for (const [i, file] of files.entries()) {
      if (i % 20 === 0) await breathe();
      const key = verdictKey(pair, file);
      let verdict = remembered.verdicts.get(file);
      if (verdict?.key !== key && Date.now() < deadline) verdict = { key, overlap: await verdictOn(pair, file, ask) };
      partial ||= verdict?.key !== key;
      if (verdict) verdicts.set(file, verdict);
    }
    remembered.verdicts = verdicts;
    return { overlaps: [...verdicts.values()].flatMap(({ overlap }) => overlap ?? []), partial };
  }
}

/** A status from after `since` still holds if git's own files and the changed ones are older than it is. */
export async function see(worktree: string, since: number, ask: Ask): Promise<Seen> {
  const last = lastStatus(worktree);
  const holds = last && last.takenAt > since && !(await touchedSince(worktree, last.dirty, last.takenAt - CLOCK_SLACK));
  const status = holds ? last : await ask(gitStatus(worktree));
  return { ...status, worktree, uncommitted: [...status.dirty, ...status.conflicts, ...status.renamedFrom] };
}

async function touchedSince(worktree: string, files: readonly string[], time: number): Promise<boolean> {
  const dir = locate(worktree).git?.dir ?? worktree;
  if (['HEAD', 'logs/HEAD', 'index', 'reftable'].some((file) => modifiedAt(join(dir, file)) >= time)) return true;
  for (const [i, file] of files.entries()) {
    if (i % FILES_PER_BREATH === 0) await breathe();
    if (changedAt(join(worktree, file)) >= time) return true;
  }
  return false;
}
