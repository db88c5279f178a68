import type { Agent } from '../sessions/agents.js';
import { identify } from '../sessions/identity.js';
import { Store } from '../store/store.js';
import type { CommonOptions } from './options.js';

export async function withStore<T>(work: (store: Store) => T | Promise<T>): Promise<T> {
  const store = new Store();
  try {
    return await work(store);
  } finally {
    store.close();
  }
}

/** Opens the store for whoever is speaking. */
export function withAgent<T>({ agent }: CommonOptions, work: (store: Store, me: Agent) => T | Promise<T>): Promise<T> {
  return withStore((store) => work(store, identify(store, agent)));
}
