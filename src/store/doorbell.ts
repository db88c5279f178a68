import { closeSync, constants, futimesSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { statePath } from '../system/paths.js';

/** A file for each kind of news, so that a listener is not roused by the kinds that it does not care about. */
export type Bell = 'mail' | 'presence' | 'keepwarm' | 'hook' | 'wake' | 'sharing' | 'remote';

/** A project has bells of its own, so that its hooks stir no other project's watcher. */
export function doorbellFolder(project?: string): string {
  if (project === undefined) return statePath('doorbells');
  // Hooks cannot afford to load node:crypto, and a collision costs only a needless ring.
  const hash = [...project].reduce((sum, letter) => (Math.imul(sum, 33) + letter.charCodeAt(0)) >>> 0, 5381);
  return statePath('projects', hash.toString(36));
}

/** Call after the commit. Whoever listens makes the folder; if the ring fails, polling still finds the news. */
export function ring(bell: Bell, project?: string | null): void {
  try {
    const file = openSync(
      join(doorbellFolder(project ?? undefined), bell),
      constants.O_WRONLY | constants.O_CREAT,
      0o600,
    );
    // It stays empty, where release 1 writes to it: see gates.ts.
    futimesSync(file, new Date(), new Date());
    closeSync(file);
  } catch {}
}

export function ringPresence(project: string | null): void {
  ring('presence');
  if (project) ring('presence', project);
}
