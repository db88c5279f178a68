import { ensureRelay } from '../link/launch.js';
import type { Agent } from '../sessions/agents/agents.js';
import { identify } from '../sessions/agents/identity.js';
import { Store } from '../store/store.js';
import { leaveRemovedFolder, returnTo } from '../system/current-folder.js';
import { hintAtKnownName } from './hints.js';
import type { CommonOptions } from './options.js';

export async function withStore<T>(work: (store: Store) => T | Promise<T>): Promise<T> {
  leaveRemovedFolder();
  const store = new Store();
  try {
    ensureRelay(store);
    return await work(store);
  } finally {
    store.close();
  }
}

/** Opens the store for whoever is speaking. */
export function withAgent<T>({ agent }: CommonOptions, work: (store: Store, me: Agent) => T | Promise<T>): Promise<T> {
  return withStore((store) => {
    hintAtKnownName(store, agent);
    const me = identify(store, agent);
    returnTo(me.project);
    return work(store, me);
  });
}
