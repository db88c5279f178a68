import { join } from 'node:path';
import { oneLine, shorten } from '../../../operators/text.js';
import { age, messageOf } from '../../../streams/format.js';
import { DAY, MINUTE, SECOND } from '../../../streams/sensor.js';
import type { Installable } from '../../clients/client.js';
import type { PlacedHook } from '../../clients/setup.js';
import type { Config } from '../../config/schema.js';
import type { Host } from '../../host/host.js';
import { withTilde } from '../../host/paths.js';
import { listFolder, modifiedAt, statOf } from '../../system/files.js';
import { listOf } from '../../system/json.js';
import type { Place } from '../../system/place.js';
import type { Edit } from '../changes.js';
import { checkVersion, type FoundVersions, whyTooOld } from '../client-version.js';
import { editsFor } from '../install.js';
import { JsonDocument } from '../json-document.js';
import { hookCommands, isGuard, launcherPath } from '../launcher.js';
import { pluginEnabledIn, reading, setting, settingsOf, whyUnreadable } from '../read-setting.js';
import { ourHandlers } from '../settings-edit.js';
import { type Check, ok, problem, warning } from './check.js';

/** attend in the user's settings, or in the project's. */
interface Installation {
  readonly path: string;
  readonly isUsers: boolean;
  readonly hooks: readonly PlacedHook[];
  /** The files that init would change. */
  readonly outdated: readonly string[];
}

// The store forgets old sessions, so an old transcript proves nothing.
const REMEMBERED = 7 * DAY;
// A session's first hooks come a moment before its transcript does.
const HEAD_START = MINUTE;

/** `latestHooks` is missing when the store cannot tell. Where the config turns all guards off, their hooks are not needed. */
export function checkClient(
  host: Host,
  client: Installable,
  place: Place,
  versions: FoundVersions,
  latestHooks?: ReadonlyMap<string, number>,
  { protect_work = true, sensors }: Config = { sensors: {} },
): Check[] {
  const { name, setup } = client;
  try {
    const files = installationsOf(host, client, place);
    const plugin = pluginEnabledIn(host, client, place);
    const tooOld = whyTooOld(client, versions.get(name));
    if (tooOld) return [problem(name, tooOld, fixForAge(client, files))];
    if (files.length === 0 && !plugin) return [problem(name, 'the hooks are not installed', `attend init ${name}`)];
    const guard = sensors.overlap?.guard;
    const isNeeded = (hook: PlacedHook): boolean => protect_work || !!guard || !isGuard(hook);
    const needed = files.map((file) => ({ ...file, hooks: file.hooks.filter(isNeeded) }));
    const checks = setup.checks?.({ ...settingsOf(host, client, place), files: needed }) ?? [];
    const isBlocked = checks.some(({ status }) => status === 'problem');
    return [
      ...files.map((file) => checkInstallation(host, client, file)),
      ...checkVersion(client, versions),
      ...(plugin ? checkPlugin(host, client, plugin, files) : []),
      ...checkShell(host, client),
      ...(guard && files.length > 0 ? checkGuard(host, client) : []),
      ...checks.map((finding) => ({ subject: name, fix: null, ...finding })),
      ...(latestHooks && !isBlocked ? [checkFiring(host, client, files, latestHooks.get(name))] : []),
    ];
  } catch (error) {
    return [problem(name, messageOf(error), `mend that file, then run attend init ${name}`)];
  }
}

function installationsOf(host: Host, client: Installable, place: Place): Installation[] {
  // A sandbox that is off needs nothing, and one that is on has a check of its own.
  const editsAt = (at?: Place): Edit[] => editsFor(host, client, at, { sandbox: false });
  const user = editsAt();
  const project = editsAt(place);
  // In the home folder the two are one.
  const isHome = statOf(user[0]?.path ?? '')?.ino === statOf(project[0]?.path ?? '')?.ino;
  return (isHome ? [user] : [user, project]).flatMap((edits) => {
    const [first] = edits;
    if (!first || !reading(host, first.path, (text) => !!text && first.isIn(text))) return [];
    const { path } = first;
    const hooks = reading(host, path, (text) =>
      text && client.setup.file ? ourHandlers(new JsonDocument(text, client.setup.allowsComments)) : [],
    );
    const outdated = edits.filter((edit) => reading(host, edit.path, (text) => edit.add(text) !== text));
    return [{ path, isUsers: edits === user, hooks, outdated: outdated.map((edit) => edit.path) }];
  });
}

function checkInstallation(host: Host, client: Installable, { path, isUsers, outdated }: Installation): Check {
  const { name } = client;
  const unreadable = whyUnreadable(host, client, path);
  if (unreadable) return problem(name, unreadable, 'save it as UTF-8 without one');
  const fix = `attend init ${name}${isUsers ? '' : ' --project'}`;
  if (outdated.length > 0)
    return problem(name, `incomplete or out of date: ${outdated.map((path) => withTilde(host, path)).join(', ')}`, fix);
  return ok(name, `installed in ${withTilde(host, path)}`);
}

function checkPlugin(host: Host, { name, setup }: Installable, path: string, files: readonly Installation[]): Check[] {
  if (files.length > 0) return [ok(name, "the plugin is on too, and leaves the work to init's hooks")];
  const installed = ok(name, `installed as a plugin, which is on in ${withTilde(host, path)}`);
  const allowed = listOf(setting(host, [path], 'permissions', 'allow'));
  if (setup.permissions?.(['send', 'reply']).every((entry) => allowed.includes(entry))) return [installed];
  const detail = "a plugin cannot approve commands, so an agent's attend send may ask you first";
  return [installed, warning(name, detail, `attend init ${name}`)];
}

function fixForAge({ name, title }: Installable, files: readonly Installation[]): string {
  const removals = files.map(({ isUsers }) => `attend init ${name}${isUsers ? '' : ' --project'} --remove`);
  return `upgrade ${title}, ${files.length > 0 ? `or run ${removals.join(' and ')}` : `then run attend init ${name}`}`;
}

/** The client takes all that the shell prints for the hook's answer, which is then no JSON. */
function checkShell(host: Host, { name, title, setup }: Installable): Check[] {
  const shell = setup.hookShell?.(host);
  if (!shell) return [];
  const { stdout } = host.spawnSync(shell, ['-c', 'true'], {
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: 5 * SECOND,
  });
  const printed = shorten(oneLine(`${stdout ?? ''}`.trim()), 60);
  if (!printed) return [];
  const detail = `${shell} prints "${printed}" as it starts, so ${title} drops what the hooks say`;
  return [
    problem(name, detail, 'let your profile ($BASH_ENV, ~/.zshenv or config.fish) print only in an interactive shell'),
  ];
}

function checkGuard(host: Host, { name, title, setup }: Installable): Check[] {
  const hasGuard = setup.hooks?.(hookCommands(host, name)).some(isGuard) ?? true;
  return hasGuard ? [] : [ok(name, `sensors.overlap.guard has no effect in ${title}`)];
}

function checkFiring(host: Host, client: Installable, files: readonly Installation[], hookAt?: number): Check {
  const { name, title, setup } = client;
  const now = host.now();
  // Only the user's own hooks are due in every session, and only in one that began after they were set.
  const users = files.find(({ isUsers }) => isUsers);
  const setAt = users ? Math.max(modifiedAt(users.path), modifiedAt(launcherPath(host))) : Infinity;
  const startedAt = setup.transcripts ? latestBirth(setup.folder(host), setup.transcripts.split('/')) : 0;
  if (startedAt > Math.max(setAt, now - REMEMBERED) && startedAt - HEAD_START > (hookAt ?? 0)) {
    const fix = `send a prompt in a new ${title} session and check again; if this stays, see /hooks there`;
    return problem(name, `a session began ${age(now - startedAt)} ago, but no hook of it has fired`, fix);
  }
  if (hookAt) return ok(name, `a hook last fired ${age(now - hookAt)} ago`);
  return warning(name, 'no hook has fired yet', `send a prompt in a new ${title} session`);
}

function latestBirth(path: string, [part, ...rest]: readonly string[]): number {
  if (part === undefined) return statOf(path)?.isFile() ? (statOf(path)?.birthtimeMs ?? 0) : 0;
  const names = part === '*' ? listFolder(path) : [part];
  return names.reduce((latest, name) => Math.max(latest, latestBirth(join(path, name), rest)), 0);
}
