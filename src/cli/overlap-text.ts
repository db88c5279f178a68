import { someOf } from '../../streams/format.js';
import { placeOf } from '../../streams/sensors/overlap.js';
import type { Overlap, Party } from '../watcher/overlap-survey.js';

/** The file with its lines, and who did what to it. */
export function overlapCells(overlap: Overlap): [place: string, ours: string, theirs: string] {
  const { us, them, ours, theirs } = overlap;
  const side = ({ agents, branch }: Party, verb: string): string =>
    `${someOf(
      agents.map(({ name }) => name),
      2,
    )} (${branch ?? 'detached'}${verb === 'changed' ? '' : `, ${verb}`})`;
  return [placeOf(overlap), side(us, ours.verb), side(them, theirs.verb)];
}

export function overlapData({ file, conflict, lines, ours, theirs, us, them }: Overlap): object {
  const sides = [
    [us, ours],
    [them, theirs],
  ] as const;
  return {
    file,
    conflict,
    lines,
    sides: sides.map(([{ agents, worktree, branch }, { verb, path }]) => ({
      agents: agents.map(({ name }) => name),
      worktree,
      branch,
      change: verb,
      path,
    })),
  };
}
