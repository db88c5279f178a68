// A command may wait minutes for the user's approval, while others work on. The watcher keeps its copies up to date.
import { join } from 'node:path';
import { catchError, EMPTY, exhaustMap, filter, interval, mergeMap, type Observable, takeUntil, takeWhile } from 'rxjs';
import { messageOf } from '../../streams/format.js';
import { SECOND } from '../../streams/sensor.js';
import { openSessionOf } from '../agents/sessions.js';
import { stateOf } from '../clients/index.js';
import { stampOfFile } from '../git/contents.js';
import { logFailure } from '../host/failure-log.js';
import { isCallOpen } from '../ownership/calls.js';
import { within } from '../ownership/look.js';
import type { Store } from '../store/store.js';
import { foresee, needsGuard } from './foresee.js';
import { Foresight } from './foresight.js';
import { commandsLetThrough, keepCopies, type LetThrough } from './guard-command.js';
import { unsettledLosses } from './losses.js';
import { renewCopy } from './settle.js';
import type { Threat } from './threat.js';

const LOOK_EVERY = 2 * SECOND;
const TIME_TO_LOOK = 10 * SECOND;

export function keepAwaitedCopies(store: Store): Observable<unknown> {
  const { host } = store;
  /** A call stays open after it has run, while another of its batch awaits approval. */
  function awaitsApproval({ agentId, steps }: LetThrough): boolean {
    const session = openSessionOf(store, agentId);
    const state = session && stateOf(host, session);
    if (state?.status !== 'permission') return false;
    const names = steps.flatMap((step) =>
      needsGuard([step]) ? [step.program, `${step.program} ${step.args[0]}`] : [],
    );
    return !state.awaiting || !!state.awaiting.programs?.some((program) => names.includes(program));
  }
  const commands = commandsLetThrough(host);
  return commands.pipe(
    mergeMap((command) =>
      interval(LOOK_EVERY, host.scheduler).pipe(
        takeWhile(() => isCallOpen(store, command)),
        // A prompt after the agent's next such command may be for that one.
        takeUntil(commands.pipe(filter(({ agentId }) => agentId === command.agentId))),
        filter(() => awaitsApproval(command)),
        exhaustMap(() => renewCopies(store, command)),
        catchError((error) => {
          logFailure(host, 'guard', `a command that awaits approval has no new copies: ${messageOf(error)}`);
          return EMPTY;
        }),
      ),
    ),
  );
}

const pathsIn = ({ threat }: { readonly threat: Threat }): string[] =>
  'files' in threat ? threat.files.map(({ file }) => join(threat.worktree, file)) : [];

function renewCopies(store: Store, command: LetThrough): Promise<void> {
  const { host } = store;
  const { agentId, key, steps } = command;
  return within(host, TIME_TO_LOOK, async (ask) => {
    const losses = unsettledLosses(store).filter((loss) => loss.agentId === agentId && loss.key === key);
    const stamps = new Map(losses.flatMap(pathsIn).map((path) => [path, stampOfFile(path)]));
    const threats = await foresee(new Foresight(store, agentId, ask), steps);
    const atStake = threats.flatMap((threat) => pathsIn({ threat }));
    // No hook tells of an approval. A file that is no longer at stake may show that the command has run.
    const mayRenew = (path: string): boolean => atStake.includes(path) && stampOfFile(path) === stamps.get(path);
    for (const loss of losses) await renewCopy(store, loss, ask, (file) => mayRenew(join(loss.worktree, file)));
    const newer = threats.flatMap((threat) => {
      if (!('files' in threat) || 'commit' in threat) return [];
      const files = threat.files.filter(({ file }) => !stamps.has(join(threat.worktree, file)));
      return files.length > 0 ? { ...threat, files } : [];
    });
    await keepCopies(store, command, newer, host.monotonic() + TIME_TO_LOOK);
  });
}
