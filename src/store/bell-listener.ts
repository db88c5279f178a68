import { mkdirSync } from 'node:fs';
import { defer, filter, merge, type Observable, share } from 'rxjs';
import { sharedByKey } from '../../operators/shared-by-key.js';
import type { Host } from '../host/host.js';
import { watchFolder } from '../host/watch-folder.js';
import { type Bell, bellFolder } from './bells.js';

/** Returns a function that gives the rings of one bell, in these projects or, for `undefined`, of the whole machine. */
export function listenToBells(
  host: Host,
  warn: (message: string) => void,
  projects: readonly (string | undefined)[] = [undefined],
): (bell: Bell) => Observable<unknown> {
  const ringsIn = (project: string | undefined): Observable<string | undefined> =>
    defer(() => {
      const folder = bellFolder(host, project);
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      return watchFolder(host, folder, warn);
    });
  const rings = merge(...projects.map(ringsIn)).pipe(share());
  const shared = sharedByKey();
  return (bell) => shared(bell, () => rings.pipe(filter((name) => name === undefined || name === bell)));
}
