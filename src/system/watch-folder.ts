import { basename } from 'node:path';
import { watch } from 'chokidar';
import { Observable } from 'rxjs';
import { codeOf } from './errors.js';

export interface FolderWatch {
  /** Which names in the folder matter. */
  readonly matches: (name: string) => boolean;
  readonly recursive?: boolean;
  /** Hears that changes will be found by polling alone. */
  readonly warn: (message: string) => void;
}

/** Emits when a matching entry changes, and once when watching has begun, to cover what changed before that. */
export function watchFolder(folder: string, { matches, recursive, warn }: FolderWatch): Observable<void> {
  return new Observable((subscriber) => {
    const watcher = watch(folder, {
      ignoreInitial: true,
      depth: recursive ? undefined : 0,
      // The raw events are immediate and cover files too, so chokidar need not keep track of any.
      ignored: (_path, stats) => stats?.isFile() ?? false,
    });
    watcher
      .on('raw', (_event, path) => (!path || matches(basename(path))) && subscriber.next())
      .on('addDir', (path) => matches(basename(path)) && subscriber.next())
      .on('ready', () => subscriber.next())
      .on('error', (error) => warn(`file watching is unavailable (${codeOf(error) ?? error}); polling goes on`));
    return () => void watcher.close();
  });
}
