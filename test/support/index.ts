import { onTestFinished, vi } from 'vitest';
import { Store } from '../../src/store/store.js';
import { createSandbox } from './sandbox.ts';

export * from './sandbox.ts';

/** A sandbox for one test. Code that the test imports sees the same home. */
export function sandbox() {
  const box = createSandbox();
  vi.stubEnv('HOME', box.home);
  onTestFinished(box.stop);
  return box;
}

export function openStore() {
  const store = new Store();
  onTestFinished(() => store.close());
  return store;
}
