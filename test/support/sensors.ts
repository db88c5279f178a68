import { asyncScheduler, defer, of } from 'rxjs';
import { MINUTE, record } from './marbles.js';

/** The value in force at the present virtual time, from [time, value] entries. */
export function valueNow(entries) {
  return entries.findLast(([time]) => time <= asyncScheduler.now())?.[1];
}

export const reading = (entries) => () => defer(() => of(valueNow(entries)));

export function memoryCheckpoint() {
  let saved: string | undefined;
  return { load: () => saved && JSON.parse(saved), save: (state) => (saved = JSON.stringify(state)) };
}

/** Runs a sensor alone in virtual time, and returns [time, magnitude, text, flags…] for each observation. */
export function observe(create, { duration = 10 * MINUTE, checkpoint = memoryCheckpoint(), warn = () => {} } = {}) {
  const health = {
    ok() {},
    failed(error) {
      throw error;
    },
  };
  return record((scheduler) => {
    const sensor = create();
    return sensor.observe({ cwd: '.', scheduler, settings: sensor, triggers: true, checkpoint, warn, health });
  }, duration).flatMap(([time, poll]) =>
    [poll]
      .flat()
      .map(({ magnitude, text, ambient, own, lane, key, withdrawn, skipped }) => [
        ...(withdrawn ? [time, 'withdrawn', key] : [time, magnitude, text]),
        ...[ambient && 'ambient', own && 'own', skipped && 'skipped', lane].filter(Boolean),
      ]),
  );
}
