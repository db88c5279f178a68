import { join } from 'node:path';
import {
  auditTime,
  concat,
  defer,
  from,
  ignoreElements,
  map,
  merge,
  mergeMap,
  type Observable,
  of,
  switchMap,
  takeWhile,
} from 'rxjs';
import { GIT, gitSensor } from '../../../streams/sensors/git.js';
import { deedsSince } from '../../store/deeds.js';
import { changedAt, statOf } from '../../system/files.js';
import { gitSnapshot, isAncestor } from '../../system/git-snapshot.js';
import { locate } from '../../system/place.js';
import { watchFolder } from '../../system/watch-folder.js';
import { workingSessions } from '../working.js';
import type { Builtin } from './builtin.js';

// One git command writes the index, a ref and HEAD within moments: poll after the last of them.
const SETTLE = 40;
const STATE_FILE = /^(HEAD|index|packed-refs|rebase-\w+|(MERGE|CHERRY_PICK|REVERT)_HEAD)$/;

export const git: Builtin = {
  settings: GIT,
  probe: ({ cwd }) => gitSnapshot(cwd),
  create: (workspace) =>
    gitSensor({
      snapshot: () => gitSnapshot(workspace.cwd),
      isAncestor: (older, newer) => isAncestor(workspace.cwd, older, newer),
      fileChangedAt: (file) => changedAt(join(workspace.worktree, file)),
      deeds: (since) => deedsSince(workspace.store, workspace, since),
      working: () => workingSessions(workspace).filter(({ worktree }) => worktree === workspace.worktree),
      hooks: workspace.bell('hook'),
      changes: repositoryChanges(workspace.cwd, workspace.warn).pipe(auditTime(SETTLE)),
    }),
};

function repositoryChanges(cwd: string, warn: (message: string) => void): Observable<unknown> {
  return defer(() => {
    const folders = locate(cwd).git;
    if (!folders) return concat(untilRepository(cwd, warn), repositoryChanges(cwd, warn));
    const { dir, commonDir } = folders;
    const isRef = (name: string): boolean => !name.endsWith('.lock');
    const refFolders = [join(commonDir, 'refs'), join(commonDir, 'reftable'), join(dir, 'reftable')];
    return merge(
      from(new Set([dir, commonDir])).pipe(
        mergeMap((folder) =>
          watchFolder(folder, {
            matches: (name) => (folder === dir ? STATE_FILE.test(name) : name === 'packed-refs'),
            warn,
          }),
        ),
      ),
      from(new Set(refFolders.filter(statOf))).pipe(
        mergeMap((folder) => watchFolder(folder, { matches: isRef, recursive: true, warn })),
      ),
    );
  });
}

function untilRepository(cwd: string, warn: (message: string) => void): Observable<unknown> {
  return watchFolder(cwd, { matches: (name) => name === '.git', warn }).pipe(
    // git init makes the folder first and fills it afterwards.
    switchMap(() =>
      statOf(join(cwd, '.git'))?.isDirectory()
        ? watchFolder(join(cwd, '.git'), { matches: () => true, warn })
        : of(null),
    ),
    map(() => locate(cwd).git),
    takeWhile((folders) => !folders),
    ignoreElements(),
  );
}
