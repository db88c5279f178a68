import { catchError, defer, map, type Observable, type ObservableInput, of, throwError, timeout } from 'rxjs';
import { configured, DEFAULT_SETTINGS, SECOND, type Sensor, type SensorSettings } from '../../streams/sensor.js';
import { scriptSensor } from '../../streams/sensors/script.js';
import { settingsFrom } from '../config/defaults.js';
import type { LoadedConfig } from '../config/load.js';
import type { SensorConfig } from '../config/schema.js';
import { isTrusted } from '../config/trust.js';
import { openSessionOf } from '../sessions/sessions.js';
import { statOf } from '../system/files.js';
import { installedVersion } from '../system/installation.js';
import { run } from '../system/run.js';
import { BUILTINS } from './builtins/index.js';
import { importSensor } from './module-sensor.js';
import type { Workspace } from './workspace.js';

/** A sensor that the config calls for, and whether it may run. */
export interface PlannedSensor {
  readonly kind: 'builtin' | 'script' | 'module';
  readonly state: 'active' | 'disabled' | 'untrusted' | 'no session';
  readonly source: string;
  readonly wake: NonNullable<SensorConfig['wake']>;
  /** As far as they are known before the sensor is loaded. */
  readonly settings: SensorSettings;
  readonly sensor: Observable<Sensor>;
  probe?(): ObservableInput<unknown>;
}

const MAX_SCRIPT_BYTES = 64 * 1024;
const IMPORT_TIMEOUT = 10 * SECOND;
export const NEEDS_TRUST = 'read it, then run attend config trust';

export function planSensors(workspace: Workspace, loaded: LoadedConfig): PlannedSensor[] {
  const { config, projectCode } = loaded;
  const mayRun = (name: string): boolean =>
    !projectCode?.runs.some(({ sensor }) => sensor === name) || isTrusted(projectCode);

  function planned(base: SensorSettings, plan: Omit<PlannedSensor, 'state' | 'settings'>, ready = true): PlannedSensor {
    const entry: SensorConfig = config.sensors[base.name] ?? {};
    const possible = ready ? 'active' : 'no session';
    const allowed = mayRun(base.name) ? possible : 'untrusted';
    return {
      ...plan,
      wake: entry.wake ?? plan.wake,
      state: entry.enabled === false ? 'disabled' : allowed,
      settings: configured(base, settingsFrom(entry)),
      sensor: plan.sensor.pipe(map((sensor) => configured(sensor, settingsFrom(entry)))),
    };
  }

  const hasSession = openSessionOf(workspace.store, workspace.agentId) !== undefined;
  const builtins = BUILTINS.map(({ settings, create, probe, needsSession, wake }) =>
    planned(
      settings,
      {
        kind: 'builtin',
        wake: wake ?? 'never',
        source: `attend@${installedVersion()}`,
        sensor: defer(() => of(create(workspace, config))),
        probe: probe && (() => probe(workspace)),
      },
      hasSession || !needsSession,
    ),
  );

  const yourOwn = Object.entries(config.sensors).flatMap(([name, { script, module }]): PlannedSensor[] => {
    const base = { ...DEFAULT_SETTINGS, name };
    if (module)
      return [planned(base, { kind: 'module', wake: 'high', source: module, sensor: moduleSensor(name, module) })];
    if (!script) return [];
    const check = (): Observable<null> => {
      if (!statOf(script)) throw new Error(`${script} does not exist`);
      if (!mayRun(name)) throw new Error(`the project's code changed since it was trusted: ${NEEDS_TRUST}`);
      return of(null);
    };
    const sensor = scriptSensor(name, () => {
      check();
      return run('bash', [script], { cwd: workspace.worktree, maxBytes: MAX_SCRIPT_BYTES }).pipe(
        map(({ text }) => text),
      );
    });
    return [planned(base, { kind: 'script', wake: 'high', source: script, sensor: of(sensor), probe: check })];
  });

  return [...builtins, ...yourOwn];
}

function moduleSensor(name: string, file: string): Observable<Sensor> {
  return defer(() => importSensor(name, file)).pipe(
    timeout({ first: IMPORT_TIMEOUT, with: () => throwError(() => new Error(`${file} took over 10s to load`)) }),
  );
}

/** A sensor that cannot be loaded is one that fails, so it is reported like any other. */
export function loadedOrFailing({ sensor, settings }: PlannedSensor): Observable<Sensor> {
  return sensor.pipe(catchError((error) => of({ ...settings, observe: () => throwError(() => error) })));
}
