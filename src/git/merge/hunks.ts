// So long that no line of a file is taken for one.
export const MARKER_SIZE = 47;
const [OURS, THEIRS, END] = ['<', '=', '>'].map((mark) => mark.repeat(MARKER_SIZE)) as [string, string, string];

/** One side of a place at which a merge stops. */
export interface Passage {
  /** In that side's file. Where it only removed lines, the one before them stands for the place. */
  readonly lines: readonly [first: number, last: number];
  readonly text: readonly string[];
}

export interface Hunk {
  readonly ours: Passage;
  readonly theirs: Passage;
}

/** The other side's clean changes shift the merged text, so each passage is looked up in its own file. */
export function hunksIn(merged: string, ours: string, theirs: string): Hunk[] {
  const [us, them] = [reader(ours), reader(theirs)];
  const hunks: Hunk[] = [];
  let readers = [us, them];
  for (const line of merged.split('\n')) {
    if (line.startsWith(OURS)) {
      for (const each of [us, them]) each.begin();
      readers = [us];
    } else if (line.startsWith(THEIRS)) readers = [them];
    else if (line.startsWith(END)) {
      hunks.push({ ours: us.passage(), theirs: them.passage() });
      readers = [us, them];
    } else for (const each of readers) each.add(line);
  }
  return hunks;
}

function reader(file: string): { add(line: string): void; begin(): void; passage(): Passage } {
  const [lines, kept] = [file.split('\n'), [] as string[]];
  let start = 0;
  return {
    add: (line) => void kept.push(line),
    begin() {
      start = kept.length;
    },
    passage() {
      const text = kept.slice(start);
      const from = text.length > 0 ? start : Math.max(0, start - 1);
      const first = nearestMatch(lines, kept.slice(from), from) + 1;
      return { lines: [first, Math.min(lines.length, first + Math.max(0, text.length - 1))], text };
    },
  };
}

function nearestMatch(lines: readonly string[], hunk: readonly string[], near: number): number {
  const matchesAt = (at: number): boolean => at >= 0 && hunk.every((line, i) => lines[at + i] === line);
  for (let distance = 0; distance <= Math.max(near, lines.length); distance++) {
    const at = [near - distance, near + distance].find(matchesAt);
    if (at !== undefined) return at;
  }
  return Math.min(near, lines.length - 1);
}
