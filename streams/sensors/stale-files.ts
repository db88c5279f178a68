// A file is *stale* for an agent that has read or edited it, once it changes and no call of that agent accounts for it.
import { age, grouped, someOf } from '../format.js';

export interface StaleFile {
  /** The path is relative to the agent's own worktree. */
  readonly file: string;
  /** The lines that differ, such as `40-52`, as the file has them now. */
  readonly lines?: string;
  readonly isRemoved?: boolean;
  /** The name of the peer that changed it. */
  readonly peer?: string;
  /** A command of that peer's, or else of the agent's own, was running, and may or may not have changed it. */
  readonly isInDoubt?: boolean;
  readonly use: 'read' | 'edited';
  readonly usedAt: number;
}

/** The files of one line, which have one cause. */
export interface StaleFilesFact {
  readonly type: 'stale files';
  readonly files: readonly [StaleFile, ...StaleFile[]];
}

export function staleFacts(all: readonly StaleFile[]): StaleFilesFact[] {
  const causeOf = ({ peer, isInDoubt, isRemoved }: StaleFile): string => JSON.stringify([peer, !isInDoubt, !isRemoved]);
  return [...grouped(all, causeOf).values()].map((files) => ({ type: 'stale files', files }));
}

export function staleText({ files }: StaleFilesFact, now: number): string {
  const { peer, isRemoved, isInDoubt, use, usedAt } = files[0];
  const isOne = files.length === 1;
  const used = files.every((one) => one.use === use) ? use : 'read or edited';
  if (peer && !isInDoubt) {
    const names = someOf(files.map(({ file }) => file));
    return `${peer} ${isRemoved ? 'removed' : 'edited'} ${names}, which you ${used}${isOne ? ` ${age(now - usedAt)} ago` : ''}`;
  }
  const places = someOf(files.map(({ file, lines }) => (lines ? `${file}:${lines}` : file)));
  const it = isOne ? 'it' : 'them';
  const cause = isInDoubt ? `while ${peer ? `${peer}'s` : 'your'} command ran` : 'not by an agent';
  if (isRemoved) return `${places} ${isOne ? 'was' : 'were'} removed since you ${used} ${it} (${cause})`;
  const advice = `Read ${it} again, and keep ${isOne ? 'that change' : 'those changes'}`;
  return `${places} changed since you ${used} ${it} (${cause}). ${advice}`;
}

const NEWLINE = 10;

/** Sixteen bits for each line. That tells which lines differ later, and is too little to give their text away. */
export function lineMarks(bytes: Uint8Array): Uint16Array {
  const marks: number[] = [];
  let hash = 0;
  for (const byte of bytes) {
    hash = Math.imul(hash ^ byte, 0x01000193) + 1;
    if (byte !== NEWLINE) continue;
    marks.push(hash ^ (hash >>> 16));
    hash = 0;
  }
  if (bytes.length > 0 && bytes.at(-1) !== NEWLINE) marks.push(hash ^ (hash >>> 16));
  return Uint16Array.from(marks);
}

/** The range runs from the first line that differs to the last. Removed lines count as the line in their place. */
export function changedLines(before: Uint16Array, now: Uint16Array): string | undefined {
  const shorter = Math.min(before.length, now.length);
  let same = 0;
  while (same < shorter && before[same] === now[same]) same++;
  if (now.length === 0 || (same === shorter && before.length === now.length)) return undefined;
  let sameAtEnd = 0;
  while (sameAtEnd < shorter - same && before.at(-1 - sameAtEnd) === now.at(-1 - sameAtEnd)) sameAtEnd++;
  const first = Math.min(same + 1, now.length);
  const last = now.length - sameAtEnd;
  return last > first ? `${first}-${last}` : `${first}`;
}
