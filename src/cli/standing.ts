import type { Agent } from '../sessions/agents.js';
import { isRunning, isSessionLive } from '../sessions/presence.js';
import { type Session, sessionOf } from '../sessions/sessions.js';
import type { Store } from '../store/store.js';
import { allWatchers } from '../store/watchers.js';

export function liveSessionOf(store: Store, agent: Agent): Session | undefined {
  const session = sessionOf(store, agent.id);
  return session && isSessionLive(session, agent) ? session : undefined;
}

export function isWatched(store: Store, agent: Agent): boolean {
  return allWatchers(store).some(({ agentId, process }) => agentId === agent.id && isRunning(process, agent));
}
