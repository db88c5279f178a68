import { basename, join } from 'node:path';
import type { FileChange, FileOverlap } from '../../streams/sensors/overlap.js';
import { fingerprint } from '../system/files.js';
import { type Ask, breathe } from './asking.js';
import { committedContent, likeness, workingContent } from './contents.js';
import { conflictingLines } from './three-way.js';

/** A worktree, and the files that it has changed since the merge base. */
interface Side {
  readonly worktree: string;
  readonly changed: readonly string[];
}

export interface Pair {
  readonly base: string;
  readonly ours: Side;
  readonly theirs: Side;
}

type Version = FileChange & { readonly content: string | null };

const MAX_RENAME_CANDIDATES = 100;

/** Stays the same for as long as the verdict on this file does. */
export function verdictKey({ base, ours, theirs }: Pair, file: string): string {
  const sides = [ours, theirs].flatMap((side) => {
    const own = fingerprint(join(side.worktree, file));
    return own === 'absent'
      ? renameCandidates(side, file).map((other) => fingerprint(join(side.worktree, other)))
      : own;
  });
  return [base, ...sides].join();
}

/** What a three-way merge would make of one file. Nothing if it is skipped, or if one side has changed it back. */
export async function verdictOn(pair: Pair, file: string, ask: Ask): Promise<FileOverlap | undefined> {
  const base = await ask(committedContent(pair.ours.worktree, pair.base, file));
  if (base === undefined) return undefined;

  async function versionIn(side: Side): Promise<Version | undefined> {
    const content = workingContent(join(side.worktree, file));
    if (content === undefined || content === base) return undefined;
    if (content !== null) return { verb: base === null ? 'created' : 'changed', path: file, content };
    return (await renamed(side)) ?? { verb: 'deleted', path: file, content };
  }

  // By content, since a plain `mv` leaves git a deleted file and an untracked one.
  async function renamed(side: Side): Promise<Version | undefined> {
    const similar: (Version & { score: number })[] = [];
    for (const path of renameCandidates(side, file)) {
      await breathe();
      const content = workingContent(join(side.worktree, path));
      const score = content && base ? likeness(base, content) : 0;
      if (content && score >= 0.5) similar.push({ verb: 'renamed', path, content, score });
    }
    for (const version of similar.sort((a, b) => b.score - a.score)) {
      if ((await ask(committedContent(side.worktree, pair.base, version.path))) === null) return version;
    }
    return undefined;
  }

  const [ours, theirs] = [await versionIn(pair.ours), await versionIn(pair.theirs)];
  if (!ours || !theirs) return undefined;
  const differ = ours.content !== null && theirs.content !== null && ours.content !== theirs.content;
  const lines = differ ? await ask(conflictingLines(ours.content, base ?? '', theirs.content)) : [];
  const oneDeleted = (ours.verb === 'deleted') !== (theirs.verb === 'deleted');
  const renamedApart = ours.verb === 'renamed' && theirs.verb === 'renamed' && ours.path !== theirs.path;
  const change = ({ verb, path }: Version): FileChange => ({ verb, path });
  return {
    file,
    conflict: lines.length > 0 || oneDeleted || renamedApart,
    lines,
    ours: change(ours),
    theirs: change(theirs),
  };
}

function renameCandidates({ changed }: Side, file: string): string[] {
  const name = basename(file);
  const namesakes = changed.filter((other) => other.endsWith(name));
  return [...new Set([...namesakes, ...changed.slice(0, MAX_RENAME_CANDIDATES)])].slice(0, MAX_RENAME_CANDIDATES);
}
