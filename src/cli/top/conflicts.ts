import { catchError, concatMap, defer, EMPTY, from, map, mergeMap, type Observable, toArray } from 'rxjs';
import { loadConfig } from '../../config/load.js';
import { Comparer } from '../../git/comparer.js';
import { presences } from '../../sessions/presence.js';
import type { Store } from '../../store/store.js';
import { locate } from '../../system/place.js';
import { type Overlap, survey } from '../../watcher/overlap-survey.js';

const TIMEOUT = 1500;

/** Each subscription looks once at every project that has a live agent. */
export function presentConflicts(store: Store): Observable<Overlap[]> {
  const comparers = new Map<string, Comparer>();

  async function comparerOf(project: string): Promise<Comparer> {
    const known = comparers.get(project);
    if (known) return known;
    const { config } = await loadConfig(locate(project), new Map());
    const comparer = new Comparer(config.sensors.overlap?.ignore);
    comparers.set(project, comparer);
    return comparer;
  }

  return defer(() => new Set(presences(store).map(({ project }) => project))).pipe(
    concatMap((project) =>
      from(comparerOf(project)).pipe(
        mergeMap((comparer) => survey(store, comparer, { project, timeout: TIMEOUT })),
        // That project's watchers report the failure; the others' conflicts are still worth showing.
        catchError(() => EMPTY),
      ),
    ),
    toArray(),
    map((surveys) => surveys.flatMap(({ overlaps }) => overlaps.filter(({ conflict }) => conflict))),
  );
}
