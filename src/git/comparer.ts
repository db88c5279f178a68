import { join } from 'node:path';
import picomatch from 'picomatch';
import { MINUTE, SECOND } from '../../streams/sensor.js';
import type { FileOverlap } from '../../streams/sensors/overlap.js';
import { changedAt, modifiedAt } from '../system/files.js';
import { locate } from '../system/place.js';
import { type Ask, breathe } from './asking.js';
import { type GitStatus, gitStatus } from './git.js';
import { type History, historyOf } from './history.js';
import { type Pair, verdictKey, verdictOn } from './verdict.js';

const LOCKFILES: readonly string[] = [
  ...['*.lock', '*.lockb', '*-lock.json', '*-lock.yaml', '*.lock.json', '*.lock.hcl', '*.lockfile'],
  ...['npm-shrinkwrap.json', 'go.sum', 'Package.resolved'],
];

interface Comparison {
  readonly overlaps: readonly FileOverlap[];
  readonly branches: readonly [ours: string | null, theirs: string | null];
  /** The deadline passed before every file was compared. */
  readonly partial: boolean;
}

interface Round {
  readonly ask: Ask;
  readonly deadline: number;
  /** When a hook last reported a change in that worktree. */
  lastChangeIn(worktree: string): number;
}

type Status = GitStatus & { readonly takenAt: number };

interface Remembered {
  readonly heads: string;
  readonly history: History | undefined;
  verdicts: Map<string, { readonly key: string; readonly overlap: FileOverlap | undefined }>;
}

const OUR_STATUS_LIFETIME = 5 * SECOND;
const THEIR_STATUS_LIFETIME = 5 * MINUTE;
// File times come from a coarser clock than ours.
const CLOCK_SLACK = 20;
const FILES_PER_BREATH = 200;

/**
 * Compares worktrees two at a time, and writes nothing in the repository. It remembers what it has seen, so that a
 * peer costs no process at all until it touches one of our files or moves its HEAD.
 */
export class Comparer {
  readonly #statuses = new Map<string, Status>();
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

  async compare(ourTree: string, theirTree: string, { ask, deadline, lastChangeIn }: Round): Promise<Comparison> {
    const since = Math.max(lastChangeIn(ourTree), Date.now() - OUR_STATUS_LIFETIME);
    const ours = await this.#status(ourTree, since, [], ask);
    const id = `${ourTree}\0${theirTree}`;
    const theirSince = Date.now() - THEIR_STATUS_LIFETIME;
    const known = [...uncommitted(ours), ...(this.#pairs.get(id)?.history?.ours ?? [])];
    let theirs = await this.#status(theirTree, theirSince, known, ask);
    let remembered = this.#pairs.get(id);
    const heads = `${ours.head} ${theirs.head}`;
    if (remembered?.heads !== heads) {
      remembered = {
        heads,
        history: await historyOf(ourTree, ours, theirs, remembered?.history, ask),
        verdicts: remembered?.verdicts ?? new Map(),
      };
      this.#pairs.set(id, remembered);
      theirs = await this.#status(theirTree, theirSince, remembered.history?.ours ?? [], ask);
    }
    const branches = [ours.branch ?? null, theirs.branch ?? null] as const;
    const { history } = remembered;
    if (!history) return { overlaps: [], branches, partial: false };

    const pair: Pair = {
      base: history.base,
      ours: { worktree: ourTree, changed: [...new Set([...uncommitted(ours), ...history.ours])] },
      theirs: { worktree: theirTree, changed: [...new Set([...uncommitted(theirs), ...history.theirs])] },
    };
    return { ...(await this.#judge(pair, remembered, ask, deadline)), branches };
  }

  /** Drops what it remembers of any other worktree. */
  keepOnly(worktrees: readonly string[]): void {
    for (const memory of [this.#statuses, this.#pairs]) {
      for (const id of memory.keys()) if (!id.split('\0').every((tree) => worktrees.includes(tree))) memory.delete(id);
    }
  }

  async #judge(pair: Pair, remembered: Remembered, ask: Ask, deadline: number): Promise<Omit<Comparison, 'branches'>> {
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

  /** A status from after `since` still holds if git's own files and the given ones are older than it is. */
  async #status(worktree: string, since: number, files: readonly string[], ask: Ask): Promise<Status> {
    const last = this.#statuses.get(worktree);
    if (last && last.takenAt > since && !(await touchedSince(worktree, files, last.takenAt - CLOCK_SLACK))) return last;
    const takenAt = Date.now();
    const status = { ...(await ask(gitStatus(worktree))), takenAt };
    this.#statuses.set(worktree, status);
    return status;
  }
}

function uncommitted({ dirty, conflicts, renamedFrom }: GitStatus): string[] {
  return [...dirty, ...conflicts, ...renamedFrom];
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
