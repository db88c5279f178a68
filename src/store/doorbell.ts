import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { statePath } from '../system/paths.js';

/** A file for each kind of news, so that a watcher is not roused by the kinds that it does not care about. */
export type Bell = 'mail' | 'presence' | 'hook' | 'wake' | 'keepwarm';

export const doorbellPath = (bell?: Bell): string => statePath('doorbells', bell ?? '');

/** Call after the commit. Whoever listens makes the folder; if the ring fails, polling still finds the news. */
export function ring(bell: Bell): void {
  try {
    // Not truncated, since ext4 flushes a file that is truncated and written again.
    const file = openSync(doorbellPath(bell), constants.O_WRONLY | constants.O_CREAT, 0o600);
    try {
      writeSync(file, '.');
    } finally {
      closeSync(file);
    }
  } catch {}
}
