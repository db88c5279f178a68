import { EMPTY, exhaustMap, Observable, timer } from 'rxjs';
import { messageOf } from '../../streams/format.js';
import { SECOND } from '../../streams/sensor.js';
import { DEFAULTS } from '../config/defaults.js';
import type { Config } from '../config/schema.js';
import { cleanUp } from '../store/retention.js';
import type { Workspace } from './workspace.js';

const FIRST_CLEANUP = 30 * SECOND;

export function housekeeping({ store, warn }: Workspace, { cleanup }: Config): Observable<never> {
  const { enabled, interval } = { ...DEFAULTS.cleanup, ...cleanup };
  if (!enabled) return EMPTY;
  const once = new Observable<never>((subscriber) => {
    void cleanUp(store, () => !subscriber.closed)
      .catch((error) => warn(`clean-up failed: ${messageOf(error)}`))
      .then(() => subscriber.complete());
  });
  return timer(Math.min(FIRST_CLEANUP, interval * SECOND), interval * SECOND).pipe(exhaustMap(() => once));
}
