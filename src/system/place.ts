import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { fingerprintOf, listFolder, readText, statOf } from './files.js';

/** Where a folder lies. Found without starting git, since hooks ask too. */
export interface Place {
  /** The same for all worktrees of a repository: its main one. Outside a repository, the folder. */
  readonly project: string;
  readonly worktree: string;
  readonly git?: { readonly dir: string; readonly commonDir: string };
}

export const NO_REPOSITORY = 'is not in a git repository';

export const locate = (folder: string): Place => locateReal(realpathSync.native(folder));

/** For a folder whose path is known to have no link in it. */
export function locateReal(start: string): Place {
  for (let worktree = start; ; worktree = dirname(worktree)) {
    const place = repositoryAt(worktree);
    if (place) return place;
    if (worktree === dirname(worktree)) return { project: start, worktree: start };
  }
}

/** Where the `.git` file of each linked worktree led. Following it was a tenth of a watcher's work for a hook. */
const followed = new Map<string, { readonly version: string; readonly place: Required<Place> }>();

function repositoryAt(worktree: string): Required<Place> | undefined {
  const dotGit = statOf(`${worktree}/.git`);
  if (!dotGit?.isFile()) return dotGit && withGitDir(worktree, join(worktree, '.git'));
  const version = fingerprintOf(dotGit);
  const known = followed.get(worktree);
  if (known?.version === version && isStillThere(known.place)) return known.place;
  const target = readText(join(worktree, '.git'))?.replace(/^gitdir: |\r?\n$/g, '') ?? '';
  const place = withGitDir(worktree, resolve(worktree, target));
  if (place) followed.set(worktree, { version, place });
  return place;
}

function isStillThere({ git: { dir, commonDir } }: Required<Place>): boolean {
  return !!statOf(`${dir}/HEAD`) && realIfPresent(commonDir) === commonDir;
}

function withGitDir(worktree: string, dir: string): Required<Place> | undefined {
  if (!statOf(`${dir}/HEAD`)) return undefined;
  const commonDir = realpathSync.native(resolve(dir, readText(`${dir}/commondir`)?.trim() ?? '.'));
  const project = basename(commonDir) === '.git' ? dirname(commonDir) : commonDir;
  return { project, worktree, git: { dir, commonDir } };
}

/** Each worktree has a clone of its own of a submodule. This is the same for all of them. */
export const familyOf = ({ project }: Place): string => project.replace(/\/worktrees\/[^/]+(?=\/modules\/)/, '');

/** Every folder that belongs to the project. */
export function worktreesOf({ project, worktree, git }: Place): string[] {
  const linked = (git ? listFolder(join(git.commonDir, 'worktrees')) : []).flatMap((name) => {
    const entry = join(git?.commonDir ?? '', 'worktrees', name);
    const dotGit = readText(join(entry, 'gitdir'))?.trim();
    return dotGit ? [realIfPresent(dirname(resolve(entry, dotGit)))] : [];
  });
  return [...new Set([project, worktree, ...linked])];
}

/** Git notes a worktree's path in the letter case in which it was typed. */
function realIfPresent(folder: string): string {
  try {
    return realpathSync.native(folder);
  } catch {
    return folder;
  }
}
