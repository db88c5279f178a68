import { dirname } from 'node:path';
import { nearestFolder, statOf } from './files.js';
import { locate } from './place.js';

// An agent's shell stays in its worktree after `git worktree remove`, and there Node cannot even resolve a path.

let lost = false;

/** Moves to what is left above a removed folder. Unless that is in a repository, nothing tells where it belonged. */
export function leaveRemovedFolder(): void {
  try {
    process.cwd();
  } catch {
    const removed = process.env.PWD?.startsWith('/') ? process.env.PWD : '/';
    const folder = nearestFolder(dirname(removed));
    process.chdir(folder);
    lost = !locate(folder).git;
  }
}

/** An agent's own project stands in for a folder that has gone. */
export function returnTo(project: string | null): void {
  if (!lost || !project || !statOf(project)) return;
  process.chdir(project);
  lost = false;
}

/** For whatever would do harm in the wrong folder. */
export function currentFolder(): string {
  leaveRemovedFolder();
  if (lost) throw new Error('the current folder has been removed: cd to another');
  return process.cwd();
}
