import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defer, finalize, map, type Observable } from 'rxjs';
import { git } from './git.js';

type Range = readonly [first: number, last: number];

// So long that no line of a file is taken for one.
const MARKER_SIZE = 47;
const [OURS, THEIRS, END] = ['<', '=', '>'].map((mark) => mark.repeat(MARKER_SIZE)) as [string, string, string];

/** The lines of `ours` at which git's own merge stops. It works on copies, and needs no repository. */
export function conflictingLines(ours: string, base: string, theirs: string): Observable<Range[]> {
  return defer(() => {
    const folder = mkdtempSync(join(tmpdir(), 'attend-merge-'));
    const files = { ours, base, theirs };
    const args = ['-c', 'merge.conflictStyle=merge', 'merge-file', '-p', `--marker-size=${MARKER_SIZE}`];
    return defer(() => {
      for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content, 'latin1');
      return git(folder, [...args, ...Object.keys(files)], { accept: (conflicts) => conflicts < 128 });
    }).pipe(
      map(({ bytes }) => rangesIn(bytes.toString('latin1'), ours)),
      finalize(() => rmSync(folder, { recursive: true, force: true })),
    );
  });
}

/** Their clean changes shift the merged text, so each conflict is looked up in ours, near to where it stands there. */
function rangesIn(merged: string, ours: string): Range[] {
  const lines = ours.split('\n');
  const kept: string[] = [];
  const ranges: Range[] = [];
  let start = 0;
  let inTheirs = false;
  for (const line of merged.split('\n')) {
    if (line.startsWith(OURS)) start = kept.length;
    else if (line.startsWith(END)) inTheirs = false;
    else if (line.startsWith(THEIRS)) {
      inTheirs = true;
      // Where we only removed lines, the one before them stands for the place.
      if (start === kept.length) start = Math.max(0, start - 1);
      const hunk = kept.slice(start);
      const first = nearestMatch(lines, hunk, start) + 1;
      ranges.push([first, first + Math.max(0, hunk.length - 1)]);
    } else if (!inTheirs) kept.push(line);
  }
  return ranges;
}

function nearestMatch(lines: readonly string[], hunk: readonly string[], near: number): number {
  const matchesAt = (at: number): boolean => at >= 0 && hunk.every((line, i) => lines[at + i] === line);
  for (let distance = 0; distance <= Math.max(near, lines.length); distance++) {
    const at = [near - distance, near + distance].find(matchesAt);
    if (at !== undefined) return at;
  }
  return Math.min(near, lines.length - 1);
}
