import { join } from 'node:path';
import { APPROVED } from '../harnesses/approval.js';
import type { Installable } from '../harnesses/harness.js';
import { installables } from '../harnesses/index.js';
import { statOf } from '../system/files.js';
import { statePath, withTilde } from '../system/paths.js';
import type { Place } from '../system/place.js';
import type { Edit } from './edit.js';
import { hookCommands, isGuard } from './launcher.js';
import { isOnPath } from './programs.js';
import { settingsEdit } from './settings-edit.js';
import { ownFileEdit, rulesEdit } from './text-edits.js';

export function foundClients(): Installable[] {
  return installables().filter(({ name, setup }) => statOf(setup.folder()) || isOnPath(name));
}

/** For the user's own settings, or for those of the project at `place`. The hooks come first. */
export function editsFor(
  { name, setup }: Installable,
  place?: Place,
  { sandbox = true, guard = true, states = true } = {},
): Edit[] {
  const { file, ownFiles = [], rules, required, allowsComments } = setup;
  const folderIn = (root?: string): string => (root ? join(root, setup.projectFolder) : setup.folder());
  const hooksFolder = folderIn(setup.readsMainWorktree ? place?.project : place?.worktree);
  const commands = hookCommands(name);
  const hooks = (setup.hooks?.(commands) ?? []).filter(
    (hook) => (guard || !isGuard(hook)) && (states || !setup.stateEvents?.includes(hook.event)),
  );
  const permissions = setup.permissions?.(APPROVED) ?? [];
  const grants = [
    { list: ['permissions', 'allow'], entries: permissions },
    // Also while the sandbox is off, since one command in the client turns it on.
    { list: setup.writableFolders ?? [], entries: sandbox && setup.writableFolders ? [withTilde(statePath())] : [] },
  ].filter(({ entries }) => entries.length > 0);
  return [
    ...(file ? [settingsEdit(join(hooksFolder, file), { hooks, grants, required, allowsComments })] : []),
    ...ownFiles
      .filter(({ userOnly }) => !(place && userOnly))
      .map((own) => ownFileEdit(join(folderIn(place?.worktree), own.file), own.what, own.text(commands, APPROVED))),
    ...(rules && !(place && rules.userOnly)
      ? [rulesEdit(join(folderIn(place?.worktree), rules.file), rules.text(APPROVED))]
      : []),
  ];
}
