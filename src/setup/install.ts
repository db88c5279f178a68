import type { Installable } from '../harnesses/harness.js';
import { InputError } from '../system/errors.js';
import { statOf } from '../system/files.js';
import { withTilde } from '../system/paths.js';
import type { Place } from '../system/place.js';
import { type Action, installing, removing } from './changes.js';
import { editsFor } from './clients.js';
import type { Edit } from './edit.js';
import { isLauncherCurrent, launcherPath, removeLauncher, writeLauncher } from './launcher.js';
import { hasReceiptsBesides } from './receipts.js';

/** A client, or AGENTS.md. */
export interface Target {
  readonly name: string;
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
}

export function clientTarget(harness: Installable, place?: Place): Target {
  return { name: harness.name, harness, edits: editsFor(harness, place) };
}

/** A target that fails does not hold up the others. */
export function setUp(targets: readonly Target[], mode: Mode): Outcome {
  const files: FileOutcome[] = [];
  const errors: Error[] = [];
  for (const target of targets) {
    try {
      for (const file of change(target, mode)) files.push(file);
    } catch (error) {
      errors.push(error as Error);
    }
  }
  const hasHooks = targets.some(({ name, harness }) => harness && files.some(({ client }) => client === name));
  if (mode.remove ? errors.length === 0 : hasHooks) {
    const action = mode.remove ? retireLauncher(files, mode) : renewLauncher(mode);
    files.push({ client: null, path: launcherPath(), what: 'what the hooks run', action });
  }
  return { files, errors };
}

function* change({ name, edits }: Target, { dryRun, remove }: Mode): Generator<FileOutcome> {
  // Backwards for removal, so that a folder is empty by the time its maker comes.
  const changes = (remove ? edits.toReversed() : edits).map((edit) => ({
    edit,
    ...explained(edit, () => (remove ? removing(edit) : installing(edit))),
  }));
  for (const { edit, action, apply } of changes) {
    if (!dryRun) explained(edit, apply);
    yield { client: name, path: edit.path, what: edit.what, action };
  }
}

function explained<T>({ path }: Edit, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const message = `${withTilde(path)} was left alone: ${(error as Error).message}; fix that and run this again`;
    throw error instanceof InputError ? new InputError(message) : new Error(message);
  }
}

function renewLauncher({ dryRun }: Mode): Action {
  if (isLauncherCurrent()) return 'unchanged';
  const action = statOf(launcherPath()) ? 'updated' : 'created';
  if (!dryRun) writeLauncher();
  return action;
}

/** It stays while another client or project may need it. */
function retireLauncher(cleared: readonly FileOutcome[], { dryRun }: Mode): Action {
  if (!statOf(launcherPath()) || hasReceiptsBesides(cleared.map(({ path }) => path))) return 'unchanged';
  if (!dryRun) removeLauncher();
  return 'removed';
}
