import type { Observation } from '../../operators/observation.js';
import { type Activity, signed } from '../activity.js';
import type { Step } from '../polling.js';
import { MINUTE, SECOND } from '../sensor.js';
import { type BackgroundExitFact, explainedSince, isKnownExit } from './background.js';
import { couldBeSameBuild } from './build-names.js';
import type { Owner, Run, Runs } from './runs.js';

/** How a build ended. */
export interface Outcome {
  readonly id: string;
  /** The program with its subcommand. */
  readonly tool: string;
  readonly code: number;
  readonly at: number;
  /** The `attend build` that ran it. Such a build is reported whether or not its tool is watched. */
  readonly wrapper?: number;
  readonly by?: Owner;
  /** It may be another project's, and counts only if such a build was seen to end here. */
  readonly unplaced?: boolean;
  /** Its agent had left it running, and nothing else would tell that it has ended. */
  readonly wakes?: number;
}

/** The agent that is to be told. */
export interface Reader {
  readonly agentId?: number;
  readonly worktree?: string;
  /** Leaves out what does not concern the agent. */
  readonly quiet?: boolean;
  /** What the agents in this worktree have done, as far as hooks have told. */
  activity?(since: number): readonly Activity[];
  /** When the agent's session began, if that was just now. Its sensors take their first reading a little later. */
  arrivedAt?(): number | undefined;
  /** Hooks deliver these lines, and can tell by then whether the agent has stopped a process itself. */
  readonly hooked?: boolean;
}

export const SLOWEST_POLL = 30 * SECOND;
export const OUTCOME_LIFETIME = MINUTE;
// A wrapper writes the outcome just after its build has gone; a poll in between must not report the build twice.
const OUTCOME_GRACE = SECOND;
// An agent's comes with its next hook.
const HOOK_GRACE = 10 * SECOND;
// ps derives start times from the boot time, which drifts.
export const START_TIME_JITTER = 2 * SECOND;
// A marker is written within moments of its build's end, and is read within moments too.
const MARKER_GRACE = 5 * SECOND;
const AFTER_FAILURE = '. If it concerns your work, read its first error';

export type Reading = Runs & { readonly outcomes: readonly Outcome[]; readonly begunAt: number };

export interface State extends Runs {
  /** When the last reading began. */
  readonly seenAt?: number;
  /** Runs that have gone, waiting for their outcome. Those that the agent had left running have `exit`. */
  readonly gone: readonly (Run & { readonly dueAt: number; readonly exit?: BackgroundExitFact })[];
  /** The builds that have just gone. */
  readonly ended?: readonly { readonly command: string; readonly at: number }[];
  readonly seenOutcomes: readonly string[];
  /** Outcomes already told, each with the runs whose exit it could be. */
  readonly told: readonly { readonly at: number; readonly pids: readonly number[] }[];
}

export function sameAs(run: Run): (other: Run) => boolean {
  return ({ pid, startedAt }) => pid === run.pid && Math.abs(startedAt - run.startedAt) <= START_TIME_JITTER;
}

export const commandOf = ({ command, tool }: Run): string => command ?? tool;
export const isOwn = ({ by }: Run, { agentId }: Reader): boolean => !!by && by.agentId === agentId;

/** Set if the agent had left this run behind: it said so, or went on to other tool calls while the build ran. */
function backgroundExit(run: Run, seenAt: number, at: number, reader: Reader): BackgroundExitFact | undefined {
  if (!isOwn(run, reader)) return undefined;
  if (run.launchedAs) return { type: 'background exit', seenAt, at };
  const meanwhile = run.watched ? reader.activity?.(run.startedAt + START_TIME_JITTER) : [];
  const wentOn = meanwhile?.some((activity) => activity.own && activity.at < seenAt);
  return wentOn ? { type: 'background exit', seenAt, at, command: commandOf(run) } : undefined;
}

export function step(before: State | undefined, reading: Reading, now: number, reader: Reader): Step<State> {
  /** The tools of a peer in another worktree are its own business. */
  function ofOwner(by: Owner | undefined, observation: Observation): Observation[] {
    const own = by?.agentId === reader.agentId;
    if (by?.worktree && by.worktree !== reader.worktree && !own) return [];
    return [signed(observation, by && { name: by.name, own })];
  }

  function ofRun({ tool, by, worktree = reader.worktree }: Run, observation: Observation): Observation[] {
    const concerns = !reader.quiet || (!by && tool !== 'git' && worktree === reader.worktree);
    const lines = ofOwner(by, observation);
    return lines.map((line) => (concerns || line.own ? line : { ...line, skipped: 'not its concern' }));
  }

  function ofBackground(run: Run, fact: BackgroundExitFact, code?: number): Observation[] {
    const text = backgroundText(run.launchedAs ?? commandOf(run), code);
    if (isKnownExit(fact, reader.activity?.(explainedSince(fact)) ?? [])) return [{ magnitude: 3.5, text, own: true }];
    return [{ magnitude: 3.5, text, ...(reader.hooked && { fact, urgent: true }) }];
  }

  const recent = ({ at }: { at: number }): boolean => now - at < OUTCOME_LIFETIME;
  const outcomes = reading.outcomes.filter(recent);
  // A child that outlives its build stays folded.
  const orphans = reading.runs.filter(({ pid }) => before?.folded.includes(pid));
  const runs = reading.runs.filter((run) => !orphans.includes(run));
  const folded = [...reading.folded, ...orphans.map(({ pid }) => pid)];
  const present = { runs, folded, seenAt: reading.begunAt };
  if (!before) {
    const arrivedAt = reader.arrivedAt?.() ?? Infinity;
    const earlier = outcomes.filter(({ at }) => at <= arrivedAt).map(({ id }) => id);
    const state = { ...present, gone: [], seenOutcomes: earlier, told: [] };
    return earlier.length < outcomes.length ? step(state, reading, now, reader) : { state, found: [] };
  }

  const started = runs.filter((run) => !before.runs.some(sameAs(run)));
  const exited = before.runs
    .filter((run) => !runs.some(sameAs(run)))
    .map((run) => {
      // After a restart nothing tells when it was last seen.
      const exit = backgroundExit(run, before.seenAt ?? now - SLOWEST_POLL, now, reader);
      const grace = run.by ? HOOK_GRACE : OUTCOME_GRACE;
      return { ...run, exit, dueAt: now + (run.launchedAs && exit && reader.hooked ? 0 : grace) };
    });
  const ended = [
    ...(before.ended ?? []).filter(({ at }) => now - at < MARKER_GRACE),
    ...exited.filter(({ watched }) => watched).map((run) => ({ command: commandOf(run), at: now })),
  ];
  const isOurs = ({ unplaced, tool }: Outcome): boolean =>
    !unplaced || ended.some(({ command }) => couldBeSameBuild(tool, command));
  const seenOutcomes = outcomes.filter((one) => isOurs(one) || now - one.at >= MARKER_GRACE).map(({ id }) => id);
  const news = outcomes.filter((one) => !before.seenOutcomes.includes(one.id) && isOurs(one));
  const candidates = [...before.gone, ...before.runs, ...started];
  const told = [...before.told.filter(recent), ...news.map((outcome) => couldExplain(outcome, candidates))];
  const unexplained = [...before.gone, ...exited.filter(({ watched, exit }) => watched || exit)].filter(({ pid }) => {
    const at = told.findIndex(({ pids }) => pids.includes(pid));
    return at < 0 || told.splice(at, 1).length === 0;
  });
  const gone = unexplained.filter(({ dueAt }) => now < dueAt);

  const found = [
    ...started.flatMap((run) => ofRun(run, chatter(`${run.tool} started`))),
    ...exited
      .filter(({ watched, exit }) => !watched && !exit)
      .flatMap((run) => ofRun(run, chatter(`${run.tool} exited`))),
    ...unexplained
      .filter((run) => !gone.includes(run))
      .flatMap((run) => (run.exit ? ofBackground(run, run.exit) : ofRun(run, exitLine(commandOf(run))))),
    ...news.flatMap(({ tool, code, by, wrapper, wakes }): Observation[] => {
      if (wakes && by?.agentId === reader.agentId)
        return [{ magnitude: 3.5, text: backgroundText(tool, code), urgent: true, wakes: true }];
      const run = candidates.find(({ pid }) => pid === wrapper);
      const exit = run?.launchedAs && backgroundExit(run, before.seenAt ?? now, now, reader);
      return exit ? ofBackground(run, exit, code) : ofOwner(by, exitLine(tool, code));
    }),
  ];
  const state = { ...present, gone, ended, seenOutcomes, told };
  return { state, found, recheckIn: gone.length > 0 ? Math.min(...gone.map(({ dueAt }) => dueAt)) - now : undefined };
}

const chatter = (text: string): Observation => ({ magnitude: 2, ambient: true, text });

function couldExplain({ tool, at, wrapper, by }: Outcome, runs: readonly Run[]): State['told'][number] {
  // A hook tells the code of no process that was sent to the background.
  const could = (run: Run): boolean =>
    !run.launchedAs && couldBeSameBuild(tool, commandOf(run)) && (!by || !run.by || by.name === run.by.name);
  return { at, pids: wrapper ? [wrapper] : runs.filter(could).map(({ pid }) => pid) };
}

function exitLine(tool: string, code?: number): Observation {
  return { magnitude: code ? 3.5 : 2.5, text: `${tool} exited${outcomeText(code)}${code ? AFTER_FAILURE : ''}` };
}

const backgroundText = (command: string, code?: number): string =>
  `${command}, which you started in the background, exited${outcomeText(code)}`;

function outcomeText(code?: number): string {
  if (code === undefined) return '';
  return code === 0 ? ' (success)' : ` (failure, code ${code})`;
}
