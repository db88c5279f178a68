import {
  concatMap,
  connect,
  distinctUntilChanged,
  EMPTY,
  from,
  map,
  merge,
  mergeMap,
  type Observable,
  type OperatorFunction,
  tap,
} from 'rxjs';
import { notifyInBursts } from '../../streams/notifications.js';
import { loadConfig } from '../config/load.js';
import type { Config } from '../config/schema.js';
import { claimNeeds, lastToldAt, untoldNeeds } from '../notify/needs.js';
import { notifierFor, ownCommand } from '../notify/programs.js';
import { noteStates } from '../notify/states.js';
import { isTerminalDue, switchTerminals, terminalMoments } from '../notify/terminal.js';
import { notificationOf } from '../notify/wording.js';
import { closeGate } from '../sessions/gates.js';
import type { Session } from '../sessions/sessions.js';
import { logFailure } from '../system/failure-log.js';
import { fingerprint } from '../system/files.js';
import { configPath } from '../system/paths.js';
import { run } from '../system/run.js';
import type { Commons } from './workspace.js';

// Each closed gate costs a start of Node, and the first hook to come takes all.
const MAX_CARRIERS = 3;

/** Notifies the person of what needs them. It is given the project's sessions at each round, the last heard from first. */
export function notifications(
  { store, attempt }: Commons,
  project: string,
): OperatorFunction<readonly Session[], unknown> {
  const lastGood = new Map<string, string>();
  const setting = async (): Promise<Config['notify']> =>
    (await loadConfig({ project, worktree: project }, lastGood)).config.notify;

  function look(sessions: readonly Session[]): void {
    noteStates(store, sessions);
    if (!isTerminalDue(store)) return;
    const carriers = sessions.filter((session) => session.status === 'working' && terminalMoments(session).length > 0);
    for (const { agentId } of carriers.slice(0, MAX_CARRIERS)) closeGate(agentId);
  }

  function tell(notify: Config['notify']): Observable<unknown> {
    const notifier = notifierFor(notify);
    // A container's watcher has no desktop, and leaves the telling to one that has.
    if (!notifier && notify !== false) return EMPTY;
    const notification = notificationOf(claimNeeds(store, 'program'));
    const [file, ...args] = (notify !== false && notification && notifier?.(notification)) || [];
    return file ? run(file, args, { cwd: '/', tied: true, maxBytes: 1024 * 1024 }) : EMPTY;
  }

  return connect((rounds) =>
    merge(
      rounds.pipe(
        map(() => attempt(() => fingerprint(configPath('config.yaml')))),
        distinctUntilChanged(),
        concatMap(setting),
        tap((notify) => store.isGone || attempt(() => switchTerminals(notify !== false && !ownCommand(notify)))),
      ),
      rounds.pipe(
        tap((sessions) => attempt(() => look(sessions))),
        notifyInBursts({
          untold: () =>
            untoldNeeds(store, 'program').length > 0 ? { lastAt: lastToldAt(store, 'program') } : undefined,
          tell: () => from(setting()).pipe(mergeMap(tell)),
          onFailure: (message) => logFailure('notify', message),
        }),
      ),
    ),
  );
}
