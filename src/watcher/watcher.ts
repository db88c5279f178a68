import {
  catchError,
  concatMap,
  distinctUntilChanged,
  EMPTY,
  filter,
  from,
  interval,
  type MonoTypeOperatorFunction,
  map,
  merge,
  mergeMap,
  mergeWith,
  type Observable,
  pairwise,
  skip,
  startWith,
  switchMap,
  takeUntil,
  tap,
} from 'rxjs';
import type { Batch } from '../../operators/observation.js';
import { messageOf } from '../../streams/format.js';
import { pipeline } from '../../streams/pipeline.js';
import { pipelineOptions } from '../config/defaults.js';
import { configFingerprint, type LoadedConfig, loadConfig } from '../config/load.js';
import type { Config } from '../config/schema.js';
import { installedBuild } from '../system/installation.js';
import { housekeeping } from './housekeeping.js';
import { storedJournal } from './journal.js';
import { TICK, whileInPost } from './lease.js';
import { strayErrors } from './module-sensor.js';
import { loadedOrFailing, NEEDS_TRUST, type PlannedSensor, planSensors } from './plan.js';
import type { Workspace } from './workspace.js';

interface WatcherOptions {
  /** The config to start on. It is loaded again whenever it changes. */
  readonly loaded: LoadedConfig;
  /** Focus words beyond the config's. */
  readonly focus?: readonly string[];
  readonly sink: MonoTypeOperatorFunction<Batch>;
  /** The installed build when this process started. The watcher steps aside for any other. */
  readonly build: string | undefined;
  /** Work that lasts as long as the watcher holds its post. */
  readonly beside?: Observable<never>;
  onConfigProblem(message: string): void;
  onPlan?(plans: readonly PlannedSensor[], config: Config): void;
  /** Every built-in sensor has taken its baseline. */
  onReady?(sensors: readonly string[]): void;
}

/** The configured sensors on their real ports, through the pipeline and into a sink. */
export function watcher(workspace: Workspace, options: WatcherOptions): Observable<unknown> {
  const { sink, build, beside = EMPTY, onConfigProblem } = options;
  return configChanges(workspace, onConfigProblem).pipe(
    startWith(options.loaded),
    switchMap((loaded) => merge(sense(workspace, { ...options, loaded }), housekeeping(workspace, loaded.config))),
    mergeWith(beside),
    sink,
    whileInPost(workspace, workspace.detached ? build : null),
    takeUntil(upgrades(workspace, build)),
  );
}

function upgrades({ detached, diagnose }: Workspace, build: string | undefined): Observable<unknown> {
  return interval(TICK).pipe(
    map(installedBuild),
    pairwise(),
    // For a moment in the middle of an upgrade there is no build at all.
    filter(([before, now]) => now !== build && now === before),
    tap(() => detached || diagnose('attend has been upgraded or removed, so this watcher ends: start it again')),
  );
}

function configChanges({ place }: Workspace, onProblem: (message: string) => void): Observable<LoadedConfig> {
  return interval(TICK).pipe(
    startWith(0),
    map(() => configFingerprint(place)),
    distinctUntilChanged(),
    skip(1),
    concatMap(() =>
      from(loadConfig(place)).pipe(
        catchError((error) => {
          onProblem(`${messageOf(error)}; keeping the settings from before`);
          return EMPTY;
        }),
      ),
    ),
  );
}

function sense(workspace: Workspace, options: WatcherOptions): Observable<Batch> {
  const { loaded, focus = [], onConfigProblem, onPlan, onReady } = options;
  const config = { ...loaded.config, focus: [...(loaded.config.focus ?? []), ...focus] };
  const plans = planSensors(workspace, { ...loaded, config });
  const active = plans.filter(({ state }) => state === 'active');
  onPlan?.(plans, config);
  for (const warning of loaded.warnings) onConfigProblem(warning);
  for (const { state, settings, source } of plans) {
    if (state === 'untrusted')
      onConfigProblem(`${settings.name}: ${source} came with the project and is not run: ${NEEDS_TRUST}`);
  }

  const starting = new Set(active.filter(({ kind }) => kind === 'builtin').map(({ settings }) => settings.name));
  const announce = (): void => onReady?.(active.map(({ settings }) => settings.name));
  if (starting.size === 0) announce();

  const journal = storedJournal(workspace, { resume: true });
  function onHealth(sensor: string, failure: string | undefined): void {
    journal.onHealth(sensor, failure);
    if (starting.delete(sensor) && starting.size === 0) announce();
  }

  return pipeline(from(active).pipe(mergeMap(loadedOrFailing)), {
    ...pipelineOptions(config),
    cwd: workspace.cwd,
    onDiagnostic: workspace.diagnose,
    ports: { ...journal, onHealth },
  }).pipe(mergeWith(active.some(({ kind }) => kind === 'module') ? strayErrors(onConfigProblem) : EMPTY));
}
