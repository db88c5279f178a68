import { type SessionState, stateOf } from '../clients/index.js';
import type { Session } from '../clients/session.js';
import { unfinishedOperation } from '../git/unfinished.js';
import type { Store } from '../store/store.js';
import { CLOCK_SLACK } from '../system/files.js';
import { firstIntegratorIn } from './activity.js';
import { questionIn } from './asking.js';
import { isLive } from './presence.js';
import { limitOf } from './usage-limits.js';

/** The most pressing comes first. */
export const REASONS = ['question', 'error', 'conflict', 'limit', 'finished'] as const;

export type Reason = (typeof REASONS)[number];

/** Why an agent has stopped. */
export interface Stop {
  /** Null while it works, before its first turn, and after the user has interrupted it. */
  readonly reason: Reason | null;
  /** The end of its last message, the client's words for a failure, or what the client's dialog asks. */
  readonly lastWords: string | null;
  /** When the limit that stopped it is lifted, if that is known. */
  readonly limitUntil: number | null;
  /** The git operation that it has left half done, such as `rebase`. */
  readonly unfinished: string | null;
}

export const NO_STOP: Stop = { reason: null, lastWords: null, limitUntil: null, unfinished: null };

export function stopOf(
  store: Store,
  { session, worktree }: { readonly session?: Session; readonly worktree: string },
  state: Omit<SessionState, 'status'> | undefined = session && stateOf(store.host, session),
): Stop {
  if (!session || !state) return NO_STOP;
  const { awaiting, ending, statusSince } = state;
  if (awaiting?.question !== undefined) return { ...NO_STOP, reason: 'question', lastWords: awaiting.question };
  if (!ending) return NO_STOP;
  const lastWords = ending.lastWords ?? null;
  // An operation that began later is the user's, or a peer's.
  const operation = unfinishedOperation(worktree, (statusSince ?? Infinity) + CLOCK_SLACK);
  const unfinished = operation && !isPeersOperation(store, session, worktree, operation.at) ? operation.name : null;
  const reason = ending.failure ?? reasonWithoutFailure(lastWords, unfinished);
  return { reason, lastWords, limitUntil: limitOf(store, session, state)?.resetsAt ?? null, unfinished };
}

/** In a shared worktree, it is for the live agent that began an operation to finish it. */
function isPeersOperation(store: Store, { agentId }: Session, worktree: string, at: number): boolean {
  const starter = firstIntegratorIn(store, worktree, at - CLOCK_SLACK);
  return starter !== 0 && starter !== agentId && isLive(store, starter);
}

function reasonWithoutFailure(lastWords: string | null, unfinished: string | null): Reason {
  if (questionIn(lastWords ?? '') !== undefined) return 'question';
  return unfinished ? 'conflict' : 'finished';
}

/** An agent that has stopped for such a reason has not done what it was asked. */
export const isHeldUp = (reason?: Reason | null): boolean => !!reason && reason !== 'finished';
