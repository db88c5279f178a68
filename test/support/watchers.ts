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

/** The pids of the watchers that hooks have launched. */
export function watcherPids(box) {
  const rows = query(box, 'SELECT process FROM watchers WHERE build IS NOT NULL ORDER BY agent_id');
  return rows.map(({ process }) => Number.parseInt(process, 10));
}

/** Waits until every session's watcher has taken its baselines. */
export function watchersReady(box) {
  const unready = `SELECT agent_id FROM watchers WHERE 3 > (SELECT count(*) FROM sensors
    WHERE agent_id = watchers.agent_id AND worktree = watchers.worktree AND sensor IN ('git', 'peers', 'processes'))`;
  return until(() => watcherPids(box).length > 0 && query(box, unready).length === 0);
}

export async function stopWatchers(box) {
  // A stale row must never have another process signalled.
  const isWatcher = (pid) => /attend\.cjs watcher \d+/.test(psField(pid, 'args'));
  let pids = [];
  try {
    pids = watcherPids(box).filter(isWatcher);
    for (const pid of pids) process.kill(pid);
  } catch {
    // The test damaged the store, or the watcher has just seen its client go.
  }
  await until(() => !pids.some(isWatcher));
}
