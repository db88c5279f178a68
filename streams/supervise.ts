import { defer, filter, map, type Observable, retry, type SchedulerLike, startWith, tap, timer } from 'rxjs';
import type { Observation } from '../operators/observation.js';
import { shorten } from '../operators/text.js';
import { messageOf } from './format.js';
import type { PipelinePorts } from './ports.js';
import type { Health, Sensor } from './sensor.js';

interface Supervision {
  readonly cwd: string;
  readonly agent?: string;
  readonly scheduler: SchedulerLike;
  readonly triggers: boolean;
  readonly ports: PipelinePorts;
  onDiagnostic(message: string): void;
}

const MAX_TEXT = 2000;
const MAX_WARNINGS = 20;

/** Runs one sensor so that nothing it does can end the pipeline, and journals what it says. */
export function supervise(sensor: Sensor, supervision: Supervision): Observable<readonly Observation[]> {
  const { cwd, agent, scheduler, triggers, ports } = supervision;
  const say = (message: string): void => supervision.onDiagnostic(`${sensor.name}: ${message}`);
  const health = healthOf(sensor.name, ports, say);
  const warned = new Set<string>();

  function warn(message: string): void {
    if (warned.has(message) || warned.size >= MAX_WARNINGS) return;
    warned.add(message);
    say(message);
  }

  function wellFormed(observation: Observation): boolean {
    const { magnitude, text } = observation ?? {};
    if (Number.isFinite(magnitude) && magnitude >= 0 && typeof text === 'string') return true;
    warn('skipped an observation: expected { magnitude: a number from 0 up, text: a string }');
    return false;
  }

  const checkpoint = ports.checkpoint(sensor.name);
  return defer(() =>
    sensor.observe({ cwd, agent, scheduler, triggers, warn, settings: sensor, checkpoint, health }),
  ).pipe(
    tap(() => sensor.pushed && health.ok()),
    retry({
      delay(error) {
        health.failed(error);
        return timer(sensor.interval, scheduler);
      },
    }),
    map((poll) => [poll].flat().filter(wellFormed)),
    map((poll) => poll.map((observation) => ({ ...observation, text: shorten(observation.text, MAX_TEXT) }))),
    map((poll) => ports.record(sensor.name, poll).filter(({ own }) => !own)),
    startWith(ports.leftOver(sensor.name)),
    filter((poll) => poll.length > 0),
  );
}

function healthOf(name: string, ports: PipelinePorts, say: (message: string) => void): Health {
  let state: 'unknown' | 'ok' | 'failing' = 'unknown';
  return {
    ok() {
      if (state === 'failing') say('recovered');
      if (state !== 'ok') ports.onHealth(name, undefined);
      state = 'ok';
    },
    failed(error) {
      if (state === 'failing') return;
      state = 'failing';
      const reason = shorten(messageOf(error), 300);
      say(`failing: ${reason}`);
      ports.onHealth(name, reason);
    },
  };
}
