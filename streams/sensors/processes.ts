import { concatMap, from, map, type Observable, type ObservableInput, of } from 'rxjs';
import type { Activity } from '../activity.js';
import { polledSensor } from '../polling.js';
import { SECOND, type Sensor, type SensorContext, type SensorDeclaration } from '../sensor.js';
import { couldBeSameBuild, programOf } from './build-names.js';
import {
  commandOf,
  isOwn,
  type Outcome,
  type Reader,
  type Reading,
  SLOWEST_POLL,
  START_TIME_JITTER,
  type State,
  sameAs,
  step,
} from './process-changes.js';
import { ancestryIn, isTracked, type Owner, type ProcessInfo, type Run, runsIn, toolsIn } from './runs.js';
import { DEFAULT_WATCH, programName } from './tools.js';

/** A step that an agent sent to the background, between two of its hooks. */
export interface Launch extends Pick<Activity, 'since' | 'at'> {
  readonly step: string;
  readonly by: Owner;
}

interface ProcessesPort extends Reader {
  /** The agents of a project share its readings. */
  readonly project?: string;
  /** The worktree that a run works in, which has just been placed. */
  worktreeOf?(pid: number): string | undefined;
  /** The names of the clients' processes. */
  readonly clients: readonly string[];
  /** The watcher's own. */
  readonly pid: number;
  table(): ObservableInput<readonly ProcessInfo[]>;
  /** Those of the pids that work outside the project, as far as the system can tell. */
  elsewhere(pids: readonly number[]): ObservableInput<readonly number[]>;
  /** The agent that started a run, which has just been placed. */
  owner(run: Run, ancestors: readonly number[]): Owner | undefined;
  outcomes(warn: (message: string) => void): readonly Outcome[];
  /** The recent ones of the whole project. */
  launches?(): readonly Launch[];
  focus(): readonly string[];
  /** There is a new outcome or launch. */
  readonly changes: Observable<unknown>;
}

export interface ProcessesOptions {
  /** The tools whose exit is reported with its outcome. Replaces the default list. */
  readonly watch?: readonly string[];
  /** Also tracks any process whose name holds one of these. */
  readonly focus?: readonly string[];
  /** `user` reports processes outside the project too. */
  readonly scope?: 'project' | 'user';
}

export const PROCESSES: SensorDeclaration = {
  name: 'processes',
  description: 'builds and dev tools',
  lane: 'event',
  threshold: 2,
  interval: SLOWEST_POLL,
  minInterval: 5 * SECOND,
  quietPolls: 5,
};

const BACKGROUND_POLL = 5 * SECOND;
export function processesSensor(port: ProcessesPort, options: ProcessesOptions = {}): Sensor {
  const { watch = DEFAULT_WATCH, focus = [], scope = 'project' } = options;
  const wanted = ({ tool, wrapper }: Outcome): boolean =>
    watch.includes(programOf(tool)) || (!!wrapper && watch.length > 0);

  type Ask = { readonly focus: readonly string[]; readonly runs: readonly Run[] };

  function read(asks: readonly Ask[], { warn, scheduler }: SensorContext): Observable<Reading> {
    const begunAt = scheduler.now();
    const known = [...new Set(asks.flatMap((ask) => ask.runs))];
    // These are read before the table, so a process that is in both has outlived its command.
    const launches = port.launches?.() ?? [];
    const launched = [
      ...launches.map(({ step }) => programOf(step)),
      ...known.flatMap((run) => (run.launchedAs ? run.tool : [])),
    ];
    const interests = { watch, launched, clients: port.clients, focus: [...new Set(asks.flatMap((ask) => ask.focus))] };
    return from(port.table()).pipe(
      concatMap((table) => {
        // Whatever launched this watcher, such as `npm start`, is no build of the project's.
        const ancestorsOf = ancestryIn(table);
        const launchers = [port.pid, ...ancestorsOf(port.pid)];
        function owned(run: Run): Run {
          const before = known.find(sameAs(run));
          const worktree = before?.worktree ?? port.worktreeOf?.(run.pid);
          const by = before?.by ?? port.owner(run, ancestorsOf(run.pid));
          const launch = launchOf({ ...run, worktree, by }, table, launches);
          return { ...run, worktree, by: by ?? launch?.by, launchedAs: before?.launchedAs ?? launch?.step };
        }
        const unplaced = toolsIn(table, interests).flatMap((run) => (known.some(sameAs(run)) ? [] : run.pid));
        return from(scope === 'user' || unplaced.length === 0 ? of([]) : port.elsewhere(unplaced)).pipe(
          map((outside: readonly number[]) => runsIn(table, interests, [...outside, ...launchers])),
          map(({ runs, folded }) => ({
            runs: runs.map(owned),
            folded,
            outcomes: port.outcomes(warn).filter(wanted),
            begunAt,
          })),
        );
      }),
    );
  }

  return polledSensor<Reading, State, Ask>(PROCESSES, (context) => {
    let words = focus;
    return {
      shared: JSON.stringify([port.project, watch, scope]),
      ask(state) {
        words = [...focus, ...port.focus()];
        return { focus: words, runs: state?.runs ?? [] };
      },
      read: (asks) => read(asks, context),
      step(before, reading, now) {
        const isLeftRunning = (run: Run): boolean => !!run.launchedAs && isOwn(run, port);
        const runs = reading.runs.filter((run) => run.watched || isTracked(run.tool, words) || isLeftRunning(run));
        const next = step(before, { ...reading, runs }, now, port);
        const staysAlert = runs.some(isLeftRunning) && !context.resting?.value;
        return staysAlert ? { ...next, recheckIn: Math.min(next.recheckIn ?? Infinity, BACKGROUND_POLL) } : next;
      },
      // With that time, the checkpoint would be written again at each poll.
      saved: ({ seenAt: _, ...state }) => state,
      triggers: port.changes,
      resume: true,
    };
  });
}

/** A tool may run under another's name, as vite does in `npm exec vite`. */
function launchOf(run: Run, table: readonly ProcessInfo[], launches: readonly Launch[]): Launch | undefined {
  const { pid, startedAt, by, worktree } = run;
  const names = (): string[] =>
    table
      .find((info) => info.pid === pid)
      ?.argv.slice(0, 3)
      .map(programName) ?? [];
  const fitting = launches
    .filter(({ since, at }) => since - START_TIME_JITTER <= startedAt && startedAt <= at + START_TIME_JITTER)
    .filter((launch) => !by || by.agentId === launch.by.agentId)
    .filter(
      ({ step }) =>
        couldBeSameBuild(step, commandOf(run)) || (programOf(step) !== run.tool && names().includes(programOf(step))),
    );
  return fitting.find((launch) => launch.by.worktree === worktree) ?? fitting[0];
}
