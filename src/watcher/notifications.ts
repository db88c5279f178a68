import { concatMap, connect, distinctUntilChanged, map, merge, type OperatorFunction, tap } from 'rxjs';
import { loadConfig } from '../config/load.js';
import type { Config } from '../config/schema.js';
import { notifyByProgram } from '../notify/by-program.js';
import { ownCommand } from '../notify/programs.js';
import { noteStates } from '../notify/states.js';
import { isTerminalDue, switchTerminals, terminalMoments } from '../notify/terminal.js';
import { closeGate } from '../sessions/delivery/gates.js';
import type { Session } from '../sessions/sessions.js';
import { fingerprint } from '../system/files.js';
import { configPath } from '../system/paths.js';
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
        notifyByProgram(store, setting),
      ),
    ),
  );
}
