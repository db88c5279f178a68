import { agentById, type Post } from '../sessions/agents/agents.js';
import { isPerson } from '../sessions/agents/identity.js';
import { isWatched, presences } from '../sessions/presence.js';
import type { Store } from '../store/store.js';
import type { PlannedSensor } from './plan.js';

export type RunningSensor = Pick<PlannedSensor, 'kind' | 'source' | 'settings'>;

export interface LiveView extends Post {
  readonly name: string;
  readonly sensors: readonly RunningSensor[];
}

/** Each of these starts afresh and says so if it still fails, and one that is gone fails no more. */
export function recordRunning(store: Store, { agentId, worktree }: Post, plans: readonly RunningSensor[]): void {
  const sensors = JSON.stringify(plans.map(({ kind, source, settings }) => ({ kind, source, settings })));
  store.write(() => {
    const sql = 'INSERT OR REPLACE INTO running_sensors (agent_id, worktree, sensors) VALUES (?, ?, ?)';
    store.run(sql, agentId, worktree, sensors);
    store.run('UPDATE sensors SET failure = NULL WHERE agent_id = ? AND worktree = ?', agentId, worktree);
  });
}

export function runningSensors(store: Store, { agentId, worktree }: Post): RunningSensor[] {
  const sql = 'SELECT sensors FROM running_sensors WHERE agent_id = ? AND worktree = ?';
  return JSON.parse(store.get<{ sensors: string }>(sql, agentId, worktree)?.sensors ?? '[]');
}

/** What is being watched in a worktree: an agent's own view, or for a person everybody's. */
export function liveViews(store: Store, { agentId, worktree }: Post): LiveView[] {
  return presences(store, isPerson(agentById(store, agentId)) ? { worktree } : { agentId, worktree })
    .filter(({ agent }) => isWatched(store, agent))
    .map(({ agent }) => {
      const post = { agentId: agent.id, worktree };
      return { ...post, name: agent.name, sensors: runningSensors(store, post) };
    });
}
