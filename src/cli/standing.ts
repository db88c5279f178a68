import type { Agent } from '../store/agents.js';
import { isRunning, isSessionLive } from '../store/presence.js';
import { type Session, sessionOf } from '../store/sessions.js';
import type { Store } from '../store/store.js';
import { allWatchers } from '../store/watchers.js';

export function liveSessionOf(store: Store, agent: Agent): Session | undefined {
  const session = sessionOf(store, agent.id);
  return session && isSessionLive(session, agent) ? session : undefined;
}

export function isWatched(store: Store, agent: Agent): boolean {
  return allWatchers(store).some(({ agentId, process }) => agentId === agent.id && isRunning(process, agent));
}
