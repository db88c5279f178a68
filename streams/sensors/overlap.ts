import { audit, BehaviorSubject, defer, finalize, NEVER, type Observable, switchMap, timer } from 'rxjs';
import { type Observation, withdrawal } from '../../operators/observation.js';
import type { ConflictFact } from '../facts.js';
import { asArgument, grouped, someOf } from '../format.js';
import { polledSensor, type Step } from '../polling.js';
import { SECOND, type Sensor, type SensorDeclaration } from '../sensor.js';
import { type Adapting, adviceTo, breakText, type OtherSide, type PeerBreak } from './breaks.js';

export interface FileChange {
  readonly verb: 'changed' | 'created' | 'deleted' | 'renamed';
  /** Its name in that worktree now. */
  readonly path: string;
}

/** A file that two sides have both changed since their merge base. */
export interface FileOverlap {
  /** Its name as git lists the conflict, or else at the merge base. */
  readonly file: string;
  readonly conflict: boolean;
  /** Git could not be asked whether it merges. */
  readonly unchecked?: boolean;
  /** A tool writes it, so a conflict asks for nothing until the merge. */
  readonly lockfile?: boolean;
  /** The lines in conflict, as our side has them. */
  readonly lines: readonly (readonly [first: number, last: number])[];
  readonly ours: FileChange;
  readonly theirs: FileChange;
}

export type PeerOverlap = FileOverlap & OtherSide & Adapting;

/** A worktree whose conflicts cannot be known. */
export interface Uncompared {
  /** Its path from the reader's. */
  readonly worktree: string;
  /** The one side with which it could not be compared, if others could. */
  readonly other?: string;
  readonly cause: string;
}

interface OverlapPort<Survey> {
  /** The agents of a project share its surveys. */
  readonly shared?: string;
  /** `partial` says that time ran out, and that some files are still to be compared. */
  survey(worktrees: readonly string[]): Observable<Survey>;
  /** This agent's part of a survey. */
  overlapsIn(survey: Survey): readonly PeerOverlap[];
  breaksIn(survey: Survey): readonly PeerBreak[];
  failuresIn(survey: Survey): readonly Uncompared[];
  readonly worktree: string;
  /** A hook has recorded an edit or a command in the project. */
  readonly changes: Observable<unknown>;
}

export const OVERLAP: SensorDeclaration = {
  name: 'overlap',
  description: 'peers touching your files',
  lane: 'event',
  threshold: 2,
  interval: 30 * SECOND,
  minInterval: 10 * SECOND,
  quietPolls: 4,
};

const MAX_NAMED = 5;
// On a busy machine surveys slow down, and so become rarer. A quick one needs no rest: the next edit may be a conflict.
const REST_PER_SURVEY = 5;
const QUICK_SURVEY = 500;
// Shorter than for other sensors, so that a peer's edit just before does not hold up a warning.
const TRIGGER_GAP = 200;
// This much rest may be owed before any is taken, so that a watcher's slow first surveys delay no warning.
const REST_ON_CREDIT = 30 * SECOND;
// In a large fleet somebody has always just edited, and a survey costs the square of the worktrees.
const FEW_WORKTREES = 10;
const REST_PER_WORKTREE = 250;

/** Something that holds now, and is said once while it does. */
interface Finding {
  readonly key: string;
  readonly peer: string;
  readonly kind: keyof typeof KINDS;
  readonly text: string;
  readonly fact?: ConflictFact;
}

/** The checkpoint. Commands and hooks read its conflicts, since they cannot afford a merge. */
export interface OverlapState {
  /** The keys of what has been said and still holds. */
  readonly said: readonly string[];
  readonly conflicts: readonly (ConflictFact & { readonly key: string })[];
}

const URGENT = { magnitude: 4, lane: 'message' } as const;
const KINDS = {
  conflict: { weight: URGENT, rest: 'more files that conflict with yours: run attend overlap' },
  break: { weight: URGENT, rest: 'more things that would break a merge with you: run attend overlap' },
  clean: { weight: { magnitude: 2, ambient: true }, rest: 'more of your files (they merge cleanly)' },
  lockfile: { weight: { magnitude: 2, ambient: true }, rest: 'more lockfiles that will conflict with yours' },
  failure: { weight: { magnitude: 3 }, rest: 'more worktrees could not be compared: run attend overlap' },
  unchecked: { weight: { magnitude: 3 }, rest: 'more of your files (not checked)' },
} as const;

export function overlapSensor<Survey extends { readonly partial: boolean }>(port: OverlapPort<Survey>): Sensor {
  return polledSensor<Survey, OverlapState, string>(OVERLAP, ({ scheduler, settings }) => {
    const restsUntil = new BehaviorSubject(0);
    let owedUntil = 0;
    function read(worktrees: readonly string[]): Observable<Survey> {
      const startedAt = scheduler.now();
      restsUntil.next(Infinity);
      return defer(() => port.survey(worktrees)).pipe(
        finalize(() => {
          const now = scheduler.now();
          const overrun = Math.max(0, now - startedAt - QUICK_SURVEY);
          const owed = Math.max(0, owedUntil - startedAt) + REST_PER_SURVEY * overrun;
          const crowd = Math.max(0, new Set(worktrees).size - FEW_WORKTREES);
          const rest = Math.min(Math.max(owed - REST_ON_CREDIT, REST_PER_WORKTREE * crowd), settings.minInterval);
          owedUntil = now + Math.min(owed, REST_ON_CREDIT + rest);
          restsUntil.next(now + rest);
        }),
      );
    }
    const rested = restsUntil.pipe(
      switchMap((time) => (time === Infinity ? NEVER : timer(Math.max(0, time - scheduler.now()), scheduler))),
    );
    return {
      shared: port.shared,
      ask: () => port.worktree,
      read,
      step(before, survey) {
        const overlaps = port.overlapsIn(survey).flatMap(overlapFindings);
        const breaks = port.breaksIn(survey).map(breakFinding);
        const failures = port.failuresIn(survey).map(failureFinding);
        const findings = grouped([...overlaps, ...breaks, ...failures], ({ key }) => key);
        return step(
          before,
          [...findings.values()].map(([first]) => first),
          survey.partial,
        );
      },
      triggers: port.changes.pipe(audit(() => rested)),
      triggerGap: TRIGGER_GAP,
      resume: true,
    };
  });
}

function step(before: OverlapState | undefined, findings: readonly Finding[], partial: boolean): Step<OverlapState> {
  const { said = [], conflicts: earlier = [] } = before ?? {};
  const known = new Set(said);
  const found = new Set(findings.flatMap((finding) => [finding.key, groupOf(finding)]));
  // What a survey had no time for is taken to hold still.
  const holding = new Set([...found, ...(partial ? said : [])]);
  const conflicts = [
    ...findings.flatMap(({ key, fact }) => (fact?.type === 'conflict' ? { ...fact, key } : [])),
    ...earlier.filter(({ key }) => partial && !found.has(key)),
  ];
  return {
    state: { said: [...holding], conflicts },
    found: [
      ...said.filter((key) => !holding.has(key)).map(withdrawal),
      ...linesOf(findings.filter(({ key }) => !known.has(key))),
    ],
    recheckIn: partial ? SECOND : undefined,
  };
}

const groupOf = ({ kind, peer }: Finding): string => `${kind} of ${peer}`;

function linesOf(findings: readonly Finding[]): Observation[] {
  return [...grouped(findings, groupOf)].flatMap(([name, group]) => {
    const { kind, peer } = group[0];
    const { weight, rest } = KINDS[kind];
    const lines = group.map(({ key, text, fact }) => ({ ...weight, key, text, ...(fact && { fact }) }));
    if (lines.length <= MAX_NAMED) return lines;
    const named = lines.slice(0, MAX_NAMED - 1);
    const subject = peer ? `${peer} changed ` : '';
    return [...named, { ...weight, key: name, text: `${subject}${lines.length - named.length} ${rest}` }];
  });
}

function overlapFindings(overlap: PeerOverlap): Finding[] {
  const { worktree, branch, trunk, file, conflict, unchecked, ours, theirs } = overlap;
  const kind = conflict ? 'conflict' : unchecked ? 'unchecked' : 'clean';
  // The trunk moves all day, and what merges cleanly with it asks nothing of the reader.
  if (trunk && kind === 'clean') return [];
  const peer = trunk ? `${branch}` : overlap.peer;
  if (overlap.lockfile) return conflict ? [lockfileFinding(file, peer)] : [];
  const origin = trunk
    ? overlap.peer && ` (landed by ${overlap.peer})`
    : ` (worktree ${worktree}${branch ? `, branch ${branch}` : ''})`;
  const outcome = unchecked ? 'not checked' : 'merges cleanly';
  const text = conflict
    ? `conflict ahead: ${peer}${origin} ${clash(overlap)}. ${adviceTo(overlap, peer)}: attend overlap ${asArgument(ours.path)}`
    : `${peer} ${theirs.verb === ours.verb ? 'also ' : ''}${theirs.verb} ${file}${newName(theirs)} (${outcome})`;
  const fact: ConflictFact = { type: 'conflict', peer, file, worktree: trunk ? undefined : worktree };
  return [{ key: `${kind} ${trunk ? 'trunk' : worktree} ${file}`, peer, kind, text, ...(conflict && { fact }) }];
}

/** The advice is the same whoever else changes the file, so the key names no peer. */
function lockfileFinding(file: string, peer: string): Finding {
  const text = `${file} will conflict with ${peer}'s: regenerate it when you merge, and do not resolve it by hand`;
  return { key: `lockfile ${file}`, peer: '', kind: 'lockfile', text };
}

function failureFinding({ worktree, other, cause }: Uncompared): Finding {
  const subject = `${worktree === '.' ? 'your worktree' : `worktree ${worktree}`}${other ? ` and ${other}` : ''}`;
  const text = `${subject} could not be compared, so conflicts there go unseen: ${cause}`;
  return { key: `failure ${worktree} ${other ?? ''}`, peer: '', kind: 'failure', text };
}

function breakFinding(found: PeerBreak): Finding {
  const { peer, trunk, worktree, branch, kind, changedBy, file, name, usedIn } = found;
  // A line that offers a free number is wrong once another side has taken that number.
  const offer = (kind === 'number' || kind === 'parent') && found.adapts !== 'theirs' ? found.detail : undefined;
  const what = [changedBy, file, name ?? '', usedIn, ...(kind === 'removed' ? [] : [kind, offer])].join(' ');
  const key = `break ${trunk ? 'trunk' : worktree} ${what}`;
  return { key, peer: trunk ? `${branch}` : peer, kind: 'break', text: breakText(found) };
}

const newName = ({ verb, path }: FileChange): string => (verb === 'renamed' ? ` to ${path}` : '');

/** `src/db.ts:40-52` */
export function placeOf({ file, lines, ours }: FileOverlap): string {
  const ranges = lines.map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`));
  return lines.length > 0 ? `${ours.path}:${someOf(ranges)}` : file;
}

function clash(overlap: FileOverlap): string {
  const { lines, ours, theirs } = overlap;
  const place = placeOf(overlap);
  if (lines.length > 0 && ours.verb !== 'created') {
    return `changed ${place}${theirs.path === ours.path ? '' : ` (there ${theirs.path})`}, which you also changed`;
  }
  const also = ours.verb === theirs.verb ? 'also ' : '';
  if (theirs.path.endsWith('/')) return `created a folder ${theirs.path}, where you have a file`;
  if (ours.path.endsWith('/')) return `${theirs.verb} a file ${place}, where you have a folder`;
  if (ours.verb === 'created' && theirs.verb === 'renamed' && ours.path !== overlap.file)
    return `moved the folder of your new ${ours.path}, which would go to ${overlap.file}`;
  if (theirs.verb === 'created' && ours.verb === 'renamed' && theirs.path !== overlap.file)
    return `created ${theirs.path} in a folder that you moved`;
  const isNewName = theirs.verb === 'renamed' && theirs.path === place;
  const subject = isNewName ? (ours.verb === 'deleted' ? ours.path : 'a file') : place;
  return `${theirs.verb} ${subject}${newName(theirs)}, which you ${also}${ours.verb}${newName(ours)}`;
}
