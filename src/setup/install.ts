import { basename, join } from 'node:path';
import type { Installable } from '../clients/client.js';
import { installables } from '../clients/index.js';
import { APPROVED } from '../clients/tools.js';
import type { Host } from '../host/host.js';
import { statePath, withTilde } from '../host/paths.js';
import { InputError } from '../system/errors.js';
import { statOf } from '../system/files.js';
import type { Place } from '../system/place.js';
import { type Action, type Edit, filesWithReceipts, installing, removing } from './changes.js';
import { type FoundVersions, whyTooOld } from './client-version.js';
import { hookCommands, isLauncherCurrent, launcherPath, removeLauncher, writeLauncher } from './launcher.js';
import { isOnPath } from './programs.js';
import { settingsEdit } from './settings-edit.js';
import { ownFileEdit, rulesEdit } from './text-edits.js';
import { tomlListEdit } from './toml-edit.js';

/** A client, or AGENTS.md. */
export interface Target {
  readonly name: string;
  /** Missing for AGENTS.md. */
  readonly harness?: Installable;
  readonly edits: readonly Edit[];
}

export interface FileOutcome {
  /** Null for the launcher, which all share. */
  readonly client: string | null;
  readonly path: string;
  readonly what: string;
  readonly action: Action;
}

export interface Outcome {
  readonly files: readonly FileOutcome[];
  readonly errors: readonly Error[];
}

interface Mode {
  readonly dryRun: boolean;
  readonly remove: boolean;
  readonly versions: FoundVersions;
}

export function clientTarget(host: Host, client: Installable, place?: Place): Target {
  return { name: client.name, harness: client, edits: editsFor(host, client, place) };
}

/** A target that fails does not hold up the others. */
export function setUp(host: Host, targets: readonly Target[], mode: Mode): Outcome {
  const files: FileOutcome[] = [];
  const errors: Error[] = [];
  for (const target of targets) {
    try {
      for (const file of change(host, target, mode)) files.push(file);
    } catch (error) {
      errors.push(error as Error);
    }
  }
  const hasHooks = targets.some(({ name, harness }) => harness && files.some((file) => file.client === name));
  if (mode.remove ? errors.length === 0 : hasHooks) {
    const action = mode.remove ? retireLauncher(host, files, mode) : renewLauncher(host, mode);
    files.push({ client: null, path: launcherPath(host), what: 'what the hooks run', action });
  }
  return { files, errors };
}

function* change(
  host: Host,
  { name, harness, edits }: Target,
  { dryRun, remove, versions }: Mode,
): Generator<FileOutcome> {
  const tooOld = harness && !remove && whyTooOld(harness, versions.get(name));
  if (tooOld) throw new Error(`${tooOld}. Its settings were left alone: upgrade it and run this again`);
  // Removal goes backwards, so that a folder is empty by the time its maker comes.
  const changes = (remove ? edits.toReversed() : edits.filter((edit) => !isPassedOver(host, edit))).map((edit) => ({
    edit,
    ...explained(host, edit, () => (remove ? removing(host, edit) : installing(host, edit))),
  }));
  for (const { edit, action, apply } of changes) {
    if (!dryRun) explained(host, edit, apply);
    yield { client: name, path: edit.path, what: edit.what, action };
  }
}

function isPassedOver(host: Host, edit: Edit): boolean {
  try {
    if (edit.isOptional) installing(host, edit);
    return false;
  } catch {
    // The next steps say what the user must do instead.
    return true;
  }
}

function explained<T>(host: Host, { path }: Edit, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const message = `${withTilde(host, path)} was left alone: ${(error as Error).message}; fix that and run this again`;
    throw error instanceof InputError ? new InputError(message) : new Error(message);
  }
}

function renewLauncher(host: Host, { dryRun }: Mode): Action {
  if (isLauncherCurrent(host)) return 'unchanged';
  const action = statOf(launcherPath(host)) ? 'updated' : 'created';
  if (!dryRun) writeLauncher(host);
  return action;
}

/** It stays while another client or project may need it. */
function retireLauncher(host: Host, cleared: readonly FileOutcome[], { dryRun }: Mode): Action {
  if (!statOf(launcherPath(host)) || hookFilesBesides(host, cleared).length > 0) return 'unchanged';
  if (!dryRun) removeLauncher(host);
  return 'removed';
}

/** The files that still hold attend's hooks once these have been cleared. AGENTS.md holds none. */
export function hookFilesBesides(host: Host, cleared: readonly FileOutcome[]): string[] {
  return filesWithReceipts(host).filter(
    (file) => basename(file) !== 'AGENTS.md' && !cleared.some(({ path }) => path === file),
  );
}

export function foundClients(host: Host): Installable[] {
  return installables().filter(({ name, setup }) => statOf(setup.folder(host)) || isOnPath(host, name));
}

/** For the user's own settings, or for those of the project at `place`. The hooks come first. */
export function editsFor(host: Host, { name, setup }: Installable, place?: Place, { sandbox = true } = {}): Edit[] {
  const {
    file,
    ownFiles = [],
    rules,
    writableFolders,
    writableFoldersInToml: inToml,
    required,
    allowsComments,
  } = setup;
  const folderIn = (root?: string): string => (root ? join(root, setup.projectFolder) : setup.folder(host));
  const hooksFolder = folderIn(setup.readsMainWorktree ? place?.project : place?.worktree);
  const commands = hookCommands(host, name);
  const hooks = setup.hooks?.(commands) ?? [];
  const grants = setup.permissions ? [{ list: ['permissions', 'allow'], entries: setup.permissions(APPROVED) }] : [];
  const state = withTilde(host, statePath(host));
  // This is granted while the sandbox is off too, since one command in the client turns it on.
  if (sandbox && writableFolders) grants.push({ list: writableFolders, entries: [state] });
  const isRead = ({ userOnly }: { readonly userOnly?: boolean }): boolean => !(place && userOnly);
  const pathOf = (name: string): string => join(folderIn(place?.worktree), name);
  const edits = file ? [settingsEdit(join(hooksFolder, file), { hooks, grants, required, allowsComments })] : [];
  for (const own of ownFiles.filter(isRead))
    edits.push(ownFileEdit(pathOf(own.file), own.what, own.text(commands, APPROVED, host)));
  if (rules && isRead(rules)) edits.push(rulesEdit(pathOf(rules.file), rules.text(APPROVED)));
  if (sandbox && inToml && !place) edits.push(tomlListEdit(pathOf(inToml.file), 'sandbox', inToml, state));
  return edits;
}
