import { firstValueFrom, from, timeout } from 'rxjs';
import { messageOf } from '../../../streams/format.js';
import { SECOND, type Sensor, type SensorSettings } from '../../../streams/sensor.js';
import { loadConfig } from '../../config/load.js';
import { diagnose } from '../../system/output.js';
import { withTilde } from '../../system/paths.js';
import { NEEDS_TRUST, type PlannedSensor, planSensors } from '../../watcher/plan.js';
import { sensorFailures } from '../../watcher/sensor-state.js';
import { openWorkspace } from '../../watcher/workspace.js';
import type { CommonOptions } from '../options.js';
import { report, safe } from '../report.js';
import { table } from '../table.js';

interface Row {
  readonly name: string;
  readonly kind: PlannedSensor['kind'];
  readonly state: PlannedSensor['state'] | 'failing';
  readonly reason: string | null;
  readonly lane: string;
  readonly threshold: number;
  /** Seconds; null for a sensor that is not polled. */
  readonly interval: number | null;
  readonly minInterval: number | null;
  readonly description: string;
  readonly source: string;
}

export default async function sensors(_args: string[], options: CommonOptions): Promise<void> {
  const workspace = openWorkspace(options);
  try {
    const loaded = await loadConfig(workspace.place);
    for (const warning of loaded.warnings) diagnose(warning);
    const failures = sensorFailures(workspace.store, workspace);
    const rows = await Promise.all(planSensors(workspace, loaded).map((plan) => examine(plan, failures)));
    await report(options, { sensors: rows }, () => render(rows));
  } finally {
    workspace.unsubscribe();
  }
}

async function examine(plan: PlannedSensor, failures: ReadonlyMap<string, string>): Promise<Row> {
  if (plan.state !== 'active')
    return row(plan, plan.settings, plan.state, plan.state === 'untrusted' ? NEEDS_TRUST : null);
  try {
    const sensor = await firstValueFrom(plan.sensor);
    if (plan.probe) await firstValueFrom(from(plan.probe()).pipe(timeout(10 * SECOND)));
    // A probe speaks for the present. Scripts are not run here, so for those the watcher's last word stands.
    const failure = plan.kind === 'builtin' && plan.probe ? undefined : failures.get(sensor.name);
    return row(plan, sensor, failure ? 'failing' : 'active', failure ? `when it last ran, ${failure}` : null);
  } catch (error) {
    return row(plan, plan.settings, 'failing', messageOf(error));
  }
}

function row({ kind, source }: PlannedSensor, sensor: SensorSettings, state: Row['state'], reason: string | null): Row {
  const { name, lane, threshold, description } = sensor;
  const seconds = (time: number): number | null => ((sensor as Sensor).pushed ? null : time / SECOND);
  const [interval, minInterval] = [seconds(sensor.interval), seconds(sensor.minInterval)];
  return { name, kind, state, reason, lane, threshold, interval, minInterval, description, source };
}

function render(rows: readonly Row[]): string[] {
  const cells = rows.map(({ name, kind, state, interval, minInterval, description, source }) => {
    const pace = interval === null ? 'pushed' : `${interval}s / ${minInterval}s`;
    return [name, kind, state, pace, description, withTilde(source)];
  });
  const reasons = rows.flatMap(({ name, state, reason }) => (reason ? [`${name} is ${state}: ${reason}`] : []));
  const head = ['Sensor', 'Kind', 'State', 'Interval', 'Description', 'Source'];
  return [table(head, cells), ...(reasons.length > 0 ? ['', ...safe(...reasons)] : [])];
}
