import { MINUTE } from '../../streams/sensor.js';
import type { Store } from '../store/store.js';
import { allWatchers } from '../store/watchers.js';
import { isAlive } from '../system/process-identity.js';
import { type Agent, agentById } from './agents.js';
import { openSessions, type Session } from './sessions.js';

/** A live agent in one worktree. */
export interface Presence {
  readonly agent: Agent;
  readonly project: string;
  readonly worktree: string;
  readonly session?: Session;
}

// A watcher marks its agent as seen twice a minute, which is all we know of one in another pid namespace.
const HEARTBEAT_LIMIT = 2 * MINUTE;

export function isRunning(stamp: string, agent: Agent): boolean {
  return isAlive(stamp) ?? Date.now() - agent.seenAt < HEARTBEAT_LIMIT;
}

export function isSessionLive({ endedAt, expiresAt, process }: Session, agent: Agent): boolean {
  return endedAt === null && Date.now() < (expiresAt ?? Infinity) && isRunning(process, agent);
}

/** An agent is live while its session or its own `attend run` is. With several watchers it is here more than once. */
export function presences(store: Store): Presence[] {
  return store.read(() => {
    const sessions = openSessions(store).flatMap((session) => {
      const agent = agentById(store, session.agentId);
      const [project, worktree] = [agent.project ?? '', agent.worktree ?? ''];
      return isSessionLive(session, agent) ? [{ agent, project, worktree, session }] : [];
    });
    const watchers = allWatchers(store).flatMap(({ agentId, project, worktree, process, build }) => {
      if (build || sessions.some((other) => other.agent.id === agentId && other.worktree === worktree)) return [];
      const agent = agentById(store, agentId);
      return isRunning(process, agent) ? [{ agent, project, worktree }] : [];
    });
    return [...sessions, ...watchers];
  });
}

export function oncePerAgent(all: readonly Presence[]): Presence[] {
  return all.filter((presence, i) => all.findIndex(({ agent }) => agent.id === presence.agent.id) === i);
}

export function isLive(store: Store, agentId: number): boolean {
  return presences(store).some(({ agent }) => agent.id === agentId);
}
