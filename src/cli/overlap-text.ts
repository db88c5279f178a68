import { basename } from 'node:path';
import { someOf } from '../../streams/format.js';
import { placeOf } from '../../streams/sensors/overlap.js';
import type { Overlap, Party } from '../watcher/overlap/survey.js';

/** The file with its lines, and who did what to it. */
export function overlapCells(overlap: Overlap): [place: string, ours: string, theirs: string] {
  const { us, them, ours, theirs } = overlap;
  function side({ agents, branch, trunk, worktree }: Party, verb: string): string {
    const names = someOf(
      agents.map(({ name }) => name),
      2,
    );
    const notes = trunk ? [names ? `landed by ${names}` : 'trunk'] : [branch ?? 'detached'];
    return `${trunk ? branch : names || basename(worktree)} (${[...notes, ...(verb === 'changed' ? [] : [verb])].join(', ')})`;
  }
  return [placeOf(overlap), side(us, ours.verb), side(them, theirs.verb)];
}

export function overlapData({ file, conflict, unchecked, lines, ours, theirs, us, them }: Overlap): object {
  const sides = [
    [us, ours],
    [them, theirs],
  ] as const;
  return {
    file,
    conflict,
    checked: !unchecked,
    lines,
    sides: sides.map(([{ agents, worktree, branch, trunk }, { verb, path }]) => ({
      agents: trunk ? [] : agents.map(({ name }) => name),
      trunk,
      ...(trunk && { landedBy: agents.map(({ name }) => name) }),
      worktree,
      branch,
      change: verb,
      path,
    })),
  };
}
