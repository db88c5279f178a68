import type { Store } from './store.js';
import { damaged } from './store-error.js';

/** Throws the cause and its fix, unless the store is whole and could be written to. It writes nothing. */
export function assertHealthy(store: Store): void {
  const verdict = store.get<{ quick_check: string }>('PRAGMA quick_check(1)')?.quick_check;
  if (verdict !== 'ok') throw damaged(store.path, verdict ?? 'it could not be checked');
  store.rehearse(() => {});
}

/** The time of each client's latest hook. */
export function latestHooks(store: Store): Map<string, number> {
  const rows = store.all<{ harness: string; at: number }>(
    'SELECT harness, max(hook_at) AS at FROM sessions WHERE hook_at IS NOT NULL GROUP BY harness',
  );
  return new Map(rows.map(({ harness, at }) => [harness, at]));
}
