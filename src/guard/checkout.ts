// The uncommitted changes of a worktree, as the earlier steps of a command would leave them. `git add -A && git commit`
// takes in other files than `git commit` does.
import { join } from 'node:path';
import { grouped } from '../../streams/format.js';
import { ABSENT } from '../git/contents.js';
import { type Ask, fieldsOf, git, gitSettings } from '../git/git.js';
import { isAtOrBelow, type Selection } from '../git/pathspec.js';
import type { Uncommitted } from '../git/status.js';
import { hidesUntracked, MAX_UNTRACKED_IN_FOLDER } from '../git/untracked.js';
import { attribute } from '../ownership/attribution.js';
import { callsSince } from '../ownership/calls.js';
import { fileOf, lookAt } from '../ownership/look.js';
import { type Author, authorsOf, presentVersions, type Version } from '../ownership/versions.js';
import type { Store } from '../store/store.js';
import { changedAt, statOf } from '../system/files.js';
import type { ThreatenedFile } from './threat.js';

export interface ChangedFile {
  readonly file: string;
  readonly inHead?: string;
  readonly isInDoubt?: boolean;
  /** What the index has, if that is neither in HEAD nor on the disk. */
  onlyInIndex?: string;
  isTracked: boolean;
  isOnDisk: boolean;
  /** The authors of its staged change, and of the rest. None means that there is no such change. */
  stagedBy: readonly Author[];
  unstagedBy: readonly Author[];
}

const union = (one: readonly Author[], other: readonly Author[]): Author[] => [...new Set([...one, ...other])];

const isInHead = ({ inHead }: ChangedFile): boolean => inHead !== ABSENT;
export const isStaged = ({ stagedBy }: ChangedFile): boolean => stagedBy.length > 0;
export const isUnstaged = ({ unstagedBy }: ChangedFile): boolean => unstagedBy.length > 0;

export class Checkout {
  readonly #files = new Map<string, ChangedFile>();
  /** The folders whose untracked files the status has not listed. */
  #unlisted: readonly string[] = [];
  /** The untracked folders that are repositories of their own. */
  readonly repositories: string[] = [];

  private constructor(
    readonly store: Store,
    readonly worktree: string,
    readonly ask: Ask,
  ) {}

  static async read(store: Store, worktree: string, ask: Ask): Promise<Checkout> {
    const checkout = new Checkout(store, worktree, ask);
    const { uncommitted, bulkFolders = [] } = await lookAt(store, worktree, ask);
    const versions = grouped(presentVersions(store, worktree), ({ file }) => file);
    for (const [file, entries] of grouped(uncommitted, fileOf)) {
      const path = join(worktree, file);
      const mayBeRepository = entries[0].path.endsWith('/') || entries[0].inIndex?.startsWith('160000');
      if (file && mayBeRepository && statOf(join(path, '.git'))) checkout.repositories.push(path);
      else checkout.#files.set(file, changedFileOf(file, entries, versions.get(file) ?? []));
    }
    checkout.#unlisted = hidesUntracked(await ask(gitSettings(store.host, worktree))) ? [''] : bulkFolders;
    return checkout;
  }

  /** Those that the index or HEAD has. */
  tracked({ has }: Selection): ChangedFile[] {
    return [...this.#files.values()].filter((one) => (one.isTracked || isInHead(one)) && has(one.file));
  }

  /** Those on the disk that the index does not have. Ignored files are nobody's work. */
  async untracked({ has, roots }: Selection): Promise<ChangedFile[]> {
    const isUnlisted = (root: string): boolean =>
      this.#unlisted.some((folder) => isAtOrBelow(root, folder) && !this.#files.has(root));
    for (const root of roots.filter(isUnlisted)) await this.#list(root);
    return [...this.#files.values()].filter((one) => !one.isTracked && one.isOnDisk && has(one.file));
  }

  async all(selection: Selection): Promise<ChangedFile[]> {
    return [...new Set([...this.tracked(selection), ...(await this.untracked(selection))])];
  }

  /** The names are not stored, so each file's author is worked out from its time. */
  async #list(root: string): Promise<void> {
    const { store, worktree } = this;
    const args = ['--literal-pathspecs', 'ls-files', '-z', '--others', '--exclude-standard', '--', root || '.'];
    const files = fieldsOf(await this.ask(git(store.host, worktree, args))).filter((file) => !file.endsWith('/'));
    const calls = callsSince(store, worktree, 0);
    for (const file of files.length > MAX_UNTRACKED_IN_FOLDER ? [root] : files) {
      const change = { file, changedAt: changedAt(join(worktree, file)), mayBeOutput: true };
      const unstagedBy = [attribute(change, calls)?.call.agentId ?? null];
      if (!this.#files.has(file))
        this.#files.set(file, { file, inHead: ABSENT, isTracked: false, isOnDisk: true, stagedBy: [], unstagedBy });
    }
  }

  stage(files: readonly ChangedFile[]): void {
    for (const one of files) {
      const stagedBy = union(one.stagedBy, one.unstagedBy);
      Object.assign(one, { stagedBy, unstagedBy: [], isTracked: one.isOnDisk, onlyInIndex: undefined });
      if (!one.isOnDisk && !isInHead(one)) this.#files.delete(one.file);
    }
  }

  unstage(files: readonly ChangedFile[]): void {
    for (const one of files)
      Object.assign(one, { unstagedBy: union(one.stagedBy, one.unstagedBy), stagedBy: [], isTracked: isInHead(one) });
  }

  /** Takes the whole of each change. */
  take(files: readonly ChangedFile[]): ThreatenedFile[] {
    for (const { file } of files) this.#files.delete(file);
    return files.map((one) => ({ ...threatened(one, union(one.stagedBy, one.unstagedBy)), inGit: one.onlyInIndex }));
  }

  takeUnstaged(files: readonly ChangedFile[]): ThreatenedFile[] {
    return files.filter(isUnstaged).map((one) => {
      const taken = { ...threatened(one, one.unstagedBy), sparesStaged: isStaged(one) };
      Object.assign(one, { unstagedBy: [], isOnDisk: one.isTracked, onlyInIndex: undefined });
      if (!isStaged(one)) this.#files.delete(one.file);
      return taken;
    });
  }

  takeStaged(files: readonly ChangedFile[]): ThreatenedFile[] {
    return files.filter(isStaged).map((one) => {
      const taken = threatened(one, one.stagedBy);
      Object.assign(one, { stagedBy: [], onlyInIndex: undefined });
      if (!isUnstaged(one)) this.#files.delete(one.file);
      return taken;
    });
  }
}

function threatened(one: ChangedFile, authors: readonly Author[]): ThreatenedFile {
  return {
    file: one.file,
    authors,
    isInDoubt: one.isInDoubt,
    isTracked: one.isTracked || isInHead(one),
    isStaged: isStaged(one),
    base: one.inHead,
  };
}

/** Git lists a file twice if its removal is staged and it is still on the disk. */
function changedFileOf(file: string, entries: readonly Uncommitted[], versions: readonly Version[]): ChangedFile {
  const { codes = '??', inHead, inIndex } = entries.find(({ state }) => state !== 'untracked') ?? { inHead: ABSENT };
  const isUntracked = entries.some(({ state }) => state === 'untracked');
  const hasStaged = !'.?'.includes(codes.charAt(0));
  const hasUnstaged = isUntracked || codes.charAt(1) !== '.';
  const everyone = versions.length > 0 ? authorsOf(versions) : [null];
  // If the version that was staged is known, those after it are the rest.
  const stagedCount = hasStaged && hasUnstaged ? versions.findLastIndex(({ content }) => content === inIndex) + 1 : 0;
  const isSplit = stagedCount > 0 && stagedCount < versions.length;
  return {
    file,
    inHead,
    isInDoubt: versions.some(({ basis }) => basis === 'doubt'),
    onlyInIndex: hasStaged && hasUnstaged && inIndex !== ABSENT ? inIndex : undefined,
    isTracked: !isUntracked && !codes.startsWith('D'),
    isOnDisk: isUntracked || !codes.includes('D'),
    stagedBy: hasStaged ? (isSplit ? authorsOf(versions.slice(0, stagedCount)) : everyone) : [],
    unstagedBy: hasUnstaged ? (isSplit ? authorsOf(versions.slice(stagedCount)) : everyone) : [],
  };
}
