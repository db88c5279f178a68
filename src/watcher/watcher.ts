import {
  catchError,
  concatMap,
  distinctUntilChanged,
  EMPTY,
  from,
  interval,
  type MonoTypeOperatorFunction,
  map,
  merge,
  mergeMap,
  type Observable,
  skip,
  startWith,
  switchMap,
  tap,
} from 'rxjs';
import type { Batch } from '../../operators/observation.js';
import { messageOf } from '../../streams/format.js';
import { pipeline } from '../../streams/pipeline.js';
import { pipelineOptions } from '../config/defaults.js';
import { configFingerprint, type LoadedConfig, loadConfig } from '../config/load.js';
import { diagnose } from '../system/output.js';
import { housekeeping } from './housekeeping.js';
import { storedJournal } from './journal.js';
import { loadedOrFailing, NEEDS_TRUST, planSensors } from './plan.js';
import { TICK, whileInPost } from './tenure.js';
import type { Workspace } from './workspace.js';

export interface WatcherOptions {
  /** The config to start on. It is loaded again whenever it changes. */
  readonly loaded: LoadedConfig;
  /** Focus words beyond the config's. */
  readonly focus?: readonly string[];
  readonly sink: MonoTypeOperatorFunction<Batch>;
  /** Every built-in sensor has taken its baseline. */
  onReady?(sensors: readonly string[]): void;
}

/** The configured sensors on their real ports, through the pipeline and into a sink. */
export function watcher(workspace: Workspace, options: WatcherOptions): Observable<unknown> {
  return configChanges(workspace).pipe(
    startWith(options.loaded),
    switchMap((loaded) => merge(sense(workspace, { ...options, loaded }), housekeeping(workspace, loaded.config))),
    options.sink,
    tap(storedJournal(workspace, { resume: true }).delivered),
    whileInPost(workspace),
  );
}

function configChanges({ place }: Workspace): Observable<LoadedConfig> {
  return interval(TICK).pipe(
    startWith(0),
    map(() => configFingerprint(place)),
    distinctUntilChanged(),
    skip(1),
    concatMap(() =>
      from(loadConfig(place)).pipe(
        catchError((error) => {
          diagnose(`${messageOf(error)}; keeping the settings from before`);
          return EMPTY;
        }),
      ),
    ),
  );
}

function sense(workspace: Workspace, { loaded, focus = [], onReady }: WatcherOptions): Observable<Batch> {
  const config = { ...loaded.config, focus: [...(loaded.config.focus ?? []), ...focus] };
  const plans = planSensors(workspace, { ...loaded, config });
  const active = plans.filter(({ state }) => state === 'active');
  for (const warning of loaded.warnings) diagnose(warning);
  for (const { state, settings, source } of plans) {
    if (state === 'untrusted')
      diagnose(`${settings.name}: ${source} came with the project and is not run: ${NEEDS_TRUST}`);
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
    onDiagnostic: diagnose,
    ports: { ...journal, onHealth },
  });
}
