import { statusOf } from '../harnesses/index.js';
import { presences } from '../sessions/presence.js';
import type { Workspace } from './workspace.js';

interface Working {
  readonly own: boolean;
  readonly worktree: string;
  readonly heardAt: number;
}

/** The sessions that are in the middle of a turn, and whose hooks will tell what they did. */
export function workingSessions({ store, agentId }: Workspace): Working[] {
  return presences(store).flatMap(({ agent, worktree, session }) =>
    session?.hookAt && statusOf(session) !== 'idle'
      ? { own: agent.id === agentId, worktree, heardAt: session.hookAt }
      : [],
  );
}
