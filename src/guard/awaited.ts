// A command may wait minutes for the user's approval, while others work on. The watcher keeps its copies up to date.
import { catchError, EMPTY, exhaustMap, filter, interval, mergeMap, type Observable, takeUntil, takeWhile } from 'rxjs';
import { messageOf } from '../../streams/format.js';
import { SECOND } from '../../streams/sensor.js';
import { openSessionOf } from '../agents/sessions.js';
import { stateOf } from '../clients/index.js';
import { logFailure } from '../host/failure-log.js';
import { isCallOpen } from '../ownership/calls.js';
import { within } from '../ownership/look.js';
import type { Store } from '../store/store.js';
import { foresee } from './foresee.js';
import { Foresight } from './foresight.js';
import { commandsLetThrough, keepCopies, type LetThrough } from './guard-command.js';
import { unsettledLosses } from './losses.js';
import { renewCopy } from './settle.js';

const LOOK_EVERY = 2 * SECOND;
const TIME_TO_LOOK = 10 * SECOND;

export function keepAwaitedCopies(store: Store): Observable<unknown> {
  const { host } = store;
  function awaitsApproval(agentId: number): boolean {
    const session = openSessionOf(store, agentId);
    return !!session && stateOf(host, session).status === 'permission';
  }
  const commands = commandsLetThrough(host);
  return commands.pipe(
    mergeMap((command) =>
      interval(LOOK_EVERY, host.scheduler).pipe(
        takeWhile(() => isCallOpen(store, command)),
        takeUntil(commands.pipe(filter(({ agentId, key }) => agentId === command.agentId && key === command.key))),
        filter(() => awaitsApproval(command.agentId)),
        exhaustMap(() => renewCopies(store, command)),
        catchError((error) => {
          logFailure(host, 'guard', `a command that awaits approval has no new copies: ${messageOf(error)}`);
          return EMPTY;
        }),
      ),
    ),
  );
}

function renewCopies(store: Store, command: LetThrough): Promise<void> {
  const { host } = store;
  const { agentId, key, steps } = command;
  return within(host, TIME_TO_LOOK, async (ask) => {
    const losses = unsettledLosses(store).filter((loss) => loss.agentId === agentId && loss.key === key);
    for (const loss of losses) await renewCopy(store, loss, ask);
    const isKept = (worktree: string, file: string): boolean =>
      losses.some((loss) => loss.worktree === worktree && !!loss.threat.before?.[file]);
    const threats = await foresee(new Foresight(store, agentId, ask), steps);
    const newer = threats.flatMap((threat) => {
      if (!('files' in threat) || 'commit' in threat) return [];
      const files = threat.files.filter(({ file }) => !isKept(threat.worktree, file));
      return files.length > 0 ? { ...threat, files } : [];
    });
    await keepCopies(store, command, newer, host.monotonic() + TIME_TO_LOOK);
  });
}
