import { basename } from 'node:path';
import { watch } from 'chokidar';
import { Observable } from 'rxjs';
import { codeOf } from './errors.js';

interface FolderWatch {
  /** Which names in the folder matter. */
  readonly matches: (name: string) => boolean;
  readonly recursive?: boolean;
  /** Hears that changes will be found by polling alone. */
  readonly warn: (message: string) => void;
}

/** Emits each matching name that changes, and no name once watching has begun, to cover what came before. */
export function watchFolder(folder: string, { matches, recursive, warn }: FolderWatch): Observable<string | undefined> {
  return new Observable((subscriber) => {
    const watcher = watch(folder, {
      ignoreInitial: true,
      depth: recursive ? undefined : 0,
      // The raw events are immediate and cover files too, so chokidar need not keep track of any.
      ignored: (_path, stats) => stats?.isFile() ?? false,
    });
    function offer(path?: string | null): void {
      const name = path ? basename(path) : undefined;
      if (name === undefined || matches(name)) subscriber.next(name);
    }
    watcher
      .on('raw', (_event, path) => offer(path))
      .on('addDir', offer)
      .on('ready', () => offer())
      .on('error', (error) => warn(`file watching is unavailable (${codeOf(error) ?? error}); polling goes on`));
    return () => void watcher.close();
  });
}
