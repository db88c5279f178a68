import { closeSync, futimesSync, openSync } from 'node:fs';
import { join } from 'node:path';
import type { Host } from '../host/host.js';
import { shortHash } from '../host/paths.js';
import { ownStatePath } from '../host/state-folder.js';
import { WRITE_IN_PLACE } from '../system/files.js';

/** A file for each kind of news, so that a listener is not roused by the kinds that it does not care about. */
export type Bell =
  'mail' | 'presence' | 'keepwarm' | 'hook' | 'wake' | 'sharing' | 'remote' | 'forge' | 'matches' | 'tests' | 'limits';

/** A project has bells of its own, so that its hooks stir no other project's watcher. */
export function bellFolder(host: Host, project?: string): string {
  return project === undefined ? ownStatePath(host, 'doorbells') : ownStatePath(host, 'projects', shortHash(project));
}

/** Call after the commit. Whoever listens makes the folder; if the ring fails, polling still finds the news. */
export function ring(host: Host, bell: Bell, project?: string | null): void {
  try {
    const path = join(bellFolder(host, project ?? undefined), bell);
    const file = openSync(path, WRITE_IN_PLACE, 0o600);
    futimesSync(file, host.now() / 1000, host.now() / 1000);
    closeSync(file);
  } catch {
    // Nobody listens, or the folder cannot be written.
  }
}

export function ringPresence(host: Host, project: string | null): void {
  ring(host, 'presence');
  if (project) ring(host, 'presence', project);
}
