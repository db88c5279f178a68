import { concatMap, defer, type MonoTypeOperatorFunction, of, retry, timer } from 'rxjs';
import { type Batch, type Disclosure, priorityOf } from '../../operators/observation.js';
import { messageOf } from '../../streams/format.js';
import { queueNotices, stillTrue } from '../sessions/notices.js';
import { ring } from '../store/doorbell.js';
import { TICK } from './lease.js';
import type { PlannedSensor } from './plan.js';
import type { Workspace } from './workspace.js';

/** Leaves each batch in the store for the next hook, and tries until it has. */
export function storeSink(
  { store, agentId, warn }: Workspace,
  wakeOf: (sensor: string) => PlannedSensor['wake'] | undefined,
): MonoTypeOperatorFunction<Batch> {
  function wakes({ sensor, magnitude }: Disclosure): boolean {
    const [level, priority] = [wakeOf(sensor), priorityOf(magnitude)];
    return priority === level || (priority === 'high' && level === 'medium');
  }

  return concatMap((batch) =>
    defer(() => {
      store.write(() => {
        for (const disclosure of batch.flatMap((held) => stillTrue(store, agentId, held))) {
          queueNotices(store, agentId, disclosure, wakes(disclosure));
        }
      });
      if (batch.some(wakes)) ring('wake');
      return of(batch);
    }).pipe(
      retry({
        delay(error) {
          warn(messageOf(error));
          return timer(TICK);
        },
      }),
    ),
  );
}
