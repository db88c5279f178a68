import { messageOf, someOf } from '../../streams/format.js';
import type { Host } from '../host/host.js';
import { statePath, withTilde } from '../host/paths.js';
import { isLinked } from '../machines/relay-state.js';
import { hookFilesBesides, type Outcome } from '../setup/install.js';
import { launcherPath } from '../setup/launcher.js';
import { isUsedElsewhere, purge, stopBackground, storedFolders } from '../setup/shut-down.js';
import { InputError } from '../system/errors.js';
import { statOf } from '../system/files.js';

interface Removal {
  readonly lines: readonly string[];
  readonly data: { readonly stopped: number; readonly store: string; readonly purged: boolean };
  readonly error?: Error;
}

/** Why attend goes on running, if it does. */
function stillUsed(host: Host, { files, errors }: Outcome): string | undefined {
  if (errors.length > 0) return 'a file could not be cleared';
  const left = statOf(launcherPath(host)) ? hookFilesBesides(host, files).map((path) => withTilde(host, path)) : [];
  const advice = "attend init --remove takes them out, with --project in a project's folder";
  return left.length > 0 ? `other hooks are left in ${someOf(left)}: ${advice}` : undefined;
}

/** What `init --remove` does once the settings are clean. While any hook is left, attend goes on running. */
export async function afterRemoval(
  host: Host,
  outcome: Outcome,
  { dryRun, purge: purges }: { readonly dryRun?: boolean; readonly purge?: boolean },
): Promise<Removal> {
  const data = { stopped: 0, store: statePath(host), purged: false };
  const cause = stillUsed(host, outcome);
  if (cause && purges) return { lines: [], data, error: new InputError(`the store was kept, since ${cause}`) };
  if (cause) return { lines: outcome.errors.length > 0 ? [] : [`attend goes on running, since ${cause}.`], data };

  const lines: string[] = [];
  try {
    if (!dryRun) data.stopped = await stopBackground(host);
  } catch (error) {
    // A damaged store is one reason to purge, and a watcher ends once its store has gone.
    if (!purges) lines.push(`No background process was stopped, since ${messageOf(error)}`);
  }
  if (data.stopped > 0) lines.push(`Stopped ${data.stopped} background ${data.stopped > 1 ? 'processes' : 'process'}.`);
  if (purges && isUsedElsewhere(host))
    return {
      lines,
      data,
      error: new InputError('the store was kept, since a session in or outside a container is using it'),
    };
  if (purges) {
    lines.push(...storedFolders(host).map((path) => `${dryRun ? 'Would remove' : 'Removed'} ${withTilde(host, path)}`));
    if (!dryRun) purge(host);
  } else if (statOf(statePath(host, 'attend.db'))) {
    lines.push(`The store stays in ${withTilde(host, data.store)}. To delete it: attend init --remove --purge`);
  }
  if (isLinked(host))
    lines.push('This machine is still linked, so a command would start its relay again: attend unlink');
  return { lines, data: { ...data, purged: !!purges && !dryRun } };
}
