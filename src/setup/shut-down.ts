import { rmSync } from 'node:fs';
import { SECOND } from '../../streams/sensor.js';
import { openSessionsIn, presences } from '../agents/presence.js';
import { tellWaiter } from '../agents/waiters.js';
import { openStore } from '../delivery/open-store.js';
import { eventually, type Host } from '../host/host.js';
import { dataPath, statePath } from '../host/paths.js';
import { isAlive, isLocal } from '../host/stamps.js';
import { stopDaemon } from '../store/database.js';
import { leaseHolders } from '../store/leases.js';
import { statOf } from '../system/files.js';

const TIME_TO_END = 5 * SECOND;

/** Ends the waiters, the watchers and the relay. Returns how many of the latter two ran. */
export async function stopBackground(host: Host): Promise<number> {
  if (!statOf(statePath(host, 'attend.db'))) return 0;
  const store = openStore(host);
  function dismissWaiters(): void {
    for (const { session, project } of openSessionsIn(store))
      if (isLocal(host, session.process)) tellWaiter(host, session, project, 'leave');
  }
  try {
    // A waiter that outlived its watcher would start another.
    dismissWaiters();
    const stopped = leaseHolders(store).filter((stamp) => stopDaemon(host, stamp));
    await eventually(host, () => !stopped.some((stamp) => isAlive(host, stamp)), TIME_TO_END);
    for (const stamp of stopped) stopDaemon(host, stamp, 'SIGKILL');
    dismissWaiters();
    return stopped.length;
  } finally {
    store.close();
  }
}

/** A container shares the store with its host, and has hooks of its own. A store that cannot be read is of use to nobody. */
export function isUsedElsewhere(host: Host): boolean {
  if (!statOf(statePath(host, 'attend.db'))) return false;
  try {
    const store = openStore(host);
    const isUsed = presences(store).some(({ session }) => session && !isLocal(host, session.process));
    store.close();
    return isUsed;
  } catch {
    return false;
  }
}

/** The folders that hold the store, and the copies of files that attend has made. The config is the user's own. */
export const storedFolders = (host: Host): string[] => [statePath(host), dataPath(host)].filter(statOf);

export function purge(host: Host): void {
  for (const folder of storedFolders(host)) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
