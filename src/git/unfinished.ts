import { join } from 'node:path';
import { modifiedAt, readText, statOf } from '../system/files.js';
import { locate } from '../system/place.js';

// Git writes each of these once, when the operation begins or stops.
const MARKERS = [
  ['rebase-merge/onto', 'rebase'],
  ['rebase-apply/applying', 'patch'],
  ['rebase-apply/last', 'rebase'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
  ['MERGE_HEAD', 'merge'],
  ['MERGE_MSG', 'merge'],
] as const;

/** The operation that a worktree has been in the middle of since that time or earlier. It runs no git. */
export function unfinishedOperation(worktree: string, since: number): { name: string; at: number } | undefined {
  const dir = statOf(worktree) && locate(worktree).git?.dir;
  if (!dir) return undefined;
  const wasThere = (file: string): boolean => !!statOf(join(dir, file)) && modifiedAt(join(dir, file)) <= since;
  // A squash leaves no marker, and with reftables neither does a cherry-pick or a revert.
  const listsConflicts = (): boolean => /^\S Conflicts:$/m.test(readText(join(dir, 'MERGE_MSG')) ?? '');
  const [file, name] = MARKERS.find(([one]) => wasThere(one) && (one !== 'MERGE_MSG' || listsConflicts())) ?? [];
  return file && name && { name, at: modifiedAt(join(dir, file)) };
}
