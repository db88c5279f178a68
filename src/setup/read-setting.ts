import { parse as parseToml } from 'smol-toml';
import { messageOf } from '../../streams/format.js';
import type { Installable } from '../clients/client.js';
import type { Installed } from '../clients/setup.js';
import type { Host } from '../host/host.js';
import { withTilde } from '../host/paths.js';
import { objectOf } from '../system/json.js';
import type { Place } from '../system/place.js';
import { readExactly } from './changes.js';
import { JsonDocument } from './json-document.js';

/** What a client's own checks read its settings with. */
export function settingsOf(host: Host, { setup }: Installable, { worktree }: Place): Omit<Installed, 'files'> {
  return { host, folder: setup.folder(host), worktree, setting: (files, ...keys) => setting(host, files, ...keys) };
}

export function setting(host: Host, files: readonly string[], ...keys: string[]): unknown {
  const values = files.map((file) =>
    reading(host, file, (text) => {
      if (!text?.trim()) return undefined;
      const all = file.endsWith('.toml')
        ? parseToml(text, { integersAsBigInt: 'asNeeded' })
        : new JsonDocument(text, true).get([]);
      return keys.reduce((value, key) => objectOf(value)[key], all);
    }),
  );
  return values.findLast((value) => value !== undefined);
}

/** Names the file in any error. */
export function reading<T>(host: Host, path: string, use: (text: string | undefined) => T): T {
  try {
    return use(readExactly(path));
  } catch (error) {
    throw new Error(`${withTilde(host, path)}: ${messageOf(error).split('\n')[0]}`);
  }
}

/** The settings file that turns attend's plugin on for this client here. */
export function pluginEnabledIn(host: Host, client: Installable, place: Place): string | undefined {
  try {
    return client.setup.plugin?.(settingsOf(host, client, place));
  } catch {
    // The client cannot read those settings either, and doctor has a check for them.
    return undefined;
  }
}

/** What the user must still do so that every command works in the client's sandbox. */
export function sandboxStep(host: Host, client: Installable, place: Place): string | undefined {
  try {
    return client.setup.sandboxStep?.(settingsOf(host, client, place));
  } catch (error) {
    return `Mend ${messageOf(error)}. Then run \`attend init ${client.name}\` again, to set up its sandbox.`;
  }
}

/** Why the client cannot read its file of hooks. init keeps a byte order mark, since the file is the user's. */
export function whyUnreadable(host: Host, { title, setup }: Installable, path: string): string | undefined {
  if (!setup.rejectsByteOrderMark || !readExactly(path)?.startsWith('\uFEFF')) return undefined;
  return `${title} cannot read ${withTilde(host, path)}, which starts with a byte order mark`;
}
