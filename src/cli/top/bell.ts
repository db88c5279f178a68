import { concatMap, filter, map, type OperatorFunction, pairwise, pipe } from 'rxjs';
import { loadConfig } from '../../config/load.js';
import { configPath } from '../../system/paths.js';
import { needsOf } from './items.js';
import type { Overview } from './overview.js';

/** Emits when something needs the person that did not a moment ago. What was there at the start is no news. */
export function newNeeds(): OperatorFunction<Overview, unknown> {
  return pipe(
    map(needsOf),
    pairwise(),
    filter(([before, now]) => now.some((need) => !before.includes(need))),
  );
}

/** The config is read for each ring, so an edit counts at once. */
export function bellRings(): OperatorFunction<Overview, unknown> {
  const lastGood = new Map<string, string>();
  // Only the user's file may set this, so no project's is read.
  const nowhere = { project: configPath(''), worktree: configPath('') };
  return pipe(
    newNeeds(),
    concatMap(() => loadConfig(nowhere, lastGood)),
    filter(({ config }) => config.notify !== false),
  );
}
