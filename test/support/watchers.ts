import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { psField, until } from './sandbox.ts';

export function query(box, sql, ...values) {
  const file = join(box.state, 'attend.db');
  if (!existsSync(file)) return [];
  const database = new DatabaseSync(file, { timeout: 10_000 });
  try {
    return database.prepare(sql).all(...values);
  } finally {
    database.close();
  }
}

/** The pids of the watchers that hooks have launched, one a project. */
export function watcherPids(box) {
  return query(box, 'SELECT process FROM leases ORDER BY project').map(({ process }) => Number.parseInt(process, 10));
}

/** Waits until every hooked session's view has taken its baselines. */
export function watchersReady(box) {
  const unready = `SELECT id FROM sessions JOIN agents ON id = agent_id WHERE ended_at IS NULL AND hook_at
    AND 3 > (SELECT count(*) FROM sensors JOIN watchers USING (agent_id, worktree)
    WHERE agent_id = agents.id AND worktree = agents.worktree AND sensor IN ('git', 'peers', 'processes'))`;
  return until(() => watcherPids(box).length > 0 && query(box, unready).length === 0);
}

export async function stopWatchers(box) {
  // A stale row must never have another process signalled.
  const isWatcher = (pid) => /attend\.cjs watcher /.test(psField(pid, 'args'));
  let pids = [];
  try {
    pids = watcherPids(box).filter(isWatcher);
    for (const pid of pids) process.kill(pid);
  } catch {
    // The test damaged the store, or the watcher has just seen its client go.
  }
  await until(() => !pids.some(isWatcher));
}
