import { EMPTY, from, mergeMap, type Observable, type OperatorFunction } from 'rxjs';
import { notifyInBursts } from '../../streams/notifications.js';
import { loadConfig } from '../config/load.js';
import type { Config } from '../config/schema.js';
import type { Store } from '../store/store.js';
import { logFailure } from '../system/failure-log.js';
import { configPath } from '../system/paths.js';
import { run } from '../system/processes/run.js';
import { claimNeeds, lastToldAt, untoldNeeds } from './needs.js';
import { notifierFor } from './programs.js';
import { notificationOf } from './wording.js';

/** Reads the setting afresh at each call. Only the user's file may have it, so no project's is read. */
export function notifySetting(): () => Promise<Config['notify']> {
  const lastGood = new Map<string, string>();
  const nowhere = { project: configPath(''), worktree: configPath('') };
  return async () => (await loadConfig(nowhere, lastGood)).config.notify;
}

/** Looks for untold needs at each value, and runs the notifier. Of all the processes that do so, one tells each need. */
export function notifyByProgram(store: Store, setting = notifySetting()): OperatorFunction<unknown, never> {
  function tell(notify: Config['notify']): Observable<unknown> {
    const notifier = notifierFor(notify);
    // A process in a container has no desktop, and leaves the telling to one that has.
    if (!notifier && notify !== false) return EMPTY;
    const notification = notificationOf(claimNeeds(store, 'program'));
    const [file, ...args] = (notify !== false && notification && notifier?.(notification)) || [];
    return file ? run(file, args, { cwd: '/', tied: true, maxBytes: 1024 * 1024 }) : EMPTY;
  }

  return notifyInBursts({
    untold: () => (untoldNeeds(store, 'program').length > 0 ? { lastAt: lastToldAt(store, 'program') } : undefined),
    tell: () => from(setting()).pipe(mergeMap(tell)),
    onFailure: (message) => logFailure('notify', message),
  });
}
