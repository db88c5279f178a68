import { lstatSync } from 'node:fs';
import { join } from 'node:path';

/**
 * To keep a command from making a file such as `.bashrc`, a sandbox mounts something at that path. While the command
 * runs, git finds the mount point untracked: an empty read-only file from outside, a device from inside.
 */
export function isPlaceholder(worktree: string, path: string): boolean {
  // A name that is not UTF-8 cannot be looked up.
  if (path.includes('\uFFFD')) return false;
  try {
    const stats = lstatSync(join(worktree, path), { throwIfNoEntry: false });
    // Gone already, as when the command ended just after git looked.
    return !stats || stats.isCharacterDevice() || (stats.isFile() && stats.size === 0 && (stats.mode & 0o222) === 0);
  } catch {
    return false;
  }
}
