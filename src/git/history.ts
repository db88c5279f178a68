import type { Ask } from './asking.js';
import { type GitStatus, git } from './git.js';

/** Where two worktrees parted, and the files of each one's own commits since. */
export interface History {
  readonly base: string;
  readonly ourHead: string;
  readonly ours: readonly string[];
  readonly theirs: readonly string[];
}

const TRUNKS = ['main', 'master'];
const MAX_COMMITS = 500;

/** Nothing if they have no commit in common. */
export async function historyOf(
  cwd: string,
  ours: GitStatus,
  theirs: GitStatus,
  before: History | undefined,
  ask: Ask,
): Promise<History | undefined> {
  if (!ours.head || !theirs.head) return undefined;
  if (ours.head === theirs.head) return { base: ours.head, ourHead: ours.head, ours: [], theirs: [] };
  const base = (
    await ask(git(cwd, ['merge-base', ours.head, theirs.head], { accept: (code) => code <= 1 }))
  ).text.trim();

  /** What a branch has from the trunk is nobody's work in progress, however much newer its trunk is than the other's. */
  async function ownFiles({ head = base, branch }: GitStatus): Promise<string[]> {
    if (head === base) return [];
    const trunks = [
      ...['HEAD', ...TRUNKS].map((name) => `^refs/remotes/origin/${name}`),
      ...TRUNKS.filter((name) => name !== branch).map((name) => `^refs/heads/${name}`),
    ];
    const flags = `-z --format= --name-only --no-renames --no-show-signature --first-parent --no-merges --ignore-missing -${MAX_COMMITS}`;
    const { text } = await ask(git(cwd, ['log', ...flags.split(' '), head, `^${base}`, ...trunks, '--']));
    return [...new Set(text.split('\0').filter(Boolean))];
  }

  if (!base) return undefined;
  const known = before?.base === base && before.ourHead === ours.head ? before.ours : undefined;
  return { base, ourHead: ours.head, ours: known ?? (await ownFiles(ours)), theirs: await ownFiles(theirs) };
}
