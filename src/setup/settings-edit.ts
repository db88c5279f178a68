import { isDeepStrictEqual } from 'node:util';
import type { Hook, PlacedHook } from '../clients/setup.js';
import { InputError } from '../system/errors.js';
import { type Json, listOf, objectOf } from '../system/json.js';
import type { Edit } from './changes.js';
import { JsonDocument, type Path } from './json-document.js';
import { isGuard, isHookCommand } from './launcher.js';

// Far more than init writes. The removal of each copy parses the file again.
const MAX_HANDLERS = 150;

interface Additions {
  readonly hooks: readonly Hook[];
  /** Entries for the lists of what the client allows. */
  readonly grants: readonly { readonly list: readonly string[]; readonly entries: readonly string[] }[];
  readonly required?: Json;
  readonly allowsComments?: boolean;
}

export function settingsEdit(path: string, additions: Additions): Edit {
  const { hooks, grants, required = {}, allowsComments } = additions;
  const open = (text = ''): JsonDocument => new JsonDocument(text.trim() ? text : '{}\n', allowsComments);
  return {
    path,
    what: grants.length > 0 ? 'hooks and permissions' : 'hooks',
    isIn: (text) => ourHandlers(open(text)).length > 0,

    add(text) {
      const settings = open(text);
      assertShape(settings, additions);
      for (const [key, value] of Object.entries(required)) {
        if (settings.get([key]) === undefined) settings.set([key], value);
      }
      putHooks(settings, hooks);
      for (const { list, entries } of grants) {
        const present = listOf(settings.get(list));
        settings.push(
          list,
          entries.filter((entry) => !present.includes(entry)),
        );
      }
      return settings.text;
    },

    strip(text, originalText) {
      const settings = open(text);
      const original = open(originalText);
      const ourPermissions = grants.flatMap(({ list, entries }) => {
        const before = listOf(original.get(list));
        const added = new Set<unknown>(entries.filter((entry) => !before.includes(entry)));
        return listOf(settings.get(list)).flatMap((entry, index) => (added.has(entry) ? [[...list, index]] : []));
      });
      for (const ours of [...ourHandlers(settings).map(({ path }) => path), ...ourPermissions].reverse()) {
        removeWithEmptied(settings, ours, original);
      }
      // The text is compared, since a comment too is worth keeping the file for.
      const isBare = settings.text.replace(/\s/g, '') === JSON.stringify(required);
      return originalText === undefined && isBare ? undefined : settings.text;
    },
  };
}

function assertShape(settings: JsonDocument, { hooks, grants }: Additions): void {
  const lists = [...hooks.map(({ event }) => ['hooks', event]), ...grants.map(({ list }) => list)];
  const expect = (path: Path, type: 'object' | 'array', kind: string): void => {
    if ((settings.typeOf(path) ?? type) === type) return;
    throw new InputError(`${path.length > 0 ? `"${path.join('.')}"` : 'the top level'} should be ${kind}`);
  };
  for (const list of lists) {
    for (const depth of list.keys()) expect(list.slice(0, depth), 'object', 'an object');
    expect(list, 'array', 'a list');
  }
}

export function ourHandlers(settings: JsonDocument): PlacedHook[] {
  const all: PlacedHook[] = [];
  for (const [event, items] of Object.entries(objectOf(settings.get(['hooks'])))) {
    for (const [i, item] of listOf(items).map(objectOf).entries()) {
      all.push({ event, path: ['hooks', event, i], handler: item });
      for (const [j, handler] of listOf(item.hooks).map(objectOf).entries())
        all.push({ event, path: ['hooks', event, i, 'hooks', j], matcher: item.matcher, handler });
    }
  }
  const ours = all.filter(({ handler }) => isHookCommand(handler.command));
  if (ours.length > MAX_HANDLERS) throw new InputError(`it holds over ${MAX_HANDLERS} of attend's hooks`);
  return ours;
}

/** An outdated handler is replaced where it stands: Codex ties its trust in the user's hooks to their positions. */
function putHooks(settings: JsonDocument, hooks: readonly Hook[]): void {
  const outdated = ourHandlers(settings);
  const take = (matches: (placed: PlacedHook) => boolean): PlacedHook | undefined =>
    outdated.some(matches) ? outdated.splice(outdated.findIndex(matches), 1)[0] : undefined;
  // One event has a guard for each of several matchers.
  const isInPlaceOf = (placed: PlacedHook, { event, handler, group }: Hook): boolean =>
    placed.event === event &&
    isGuard(placed) === isGuard({ handler }) &&
    (!isGuard(placed) || placed.matcher === group?.matcher);
  const missing = hooks.filter(
    (hook) => !take((placed) => isInPlaceOf(placed, hook) && isDeepStrictEqual(placed.handler, hook.handler)),
  );
  for (const hook of missing) {
    const { event, handler, group } = hook;
    const old = take((placed) => isInPlaceOf(placed, hook));
    if (old) settings.set(old.path, handler);
    else settings.push(['hooks', event], [group ? { ...group, hooks: [handler] } : handler]);
  }
  for (const { path } of outdated.reverse()) removeWithEmptied(settings, path, new JsonDocument('{}'));
}

/** Also removes the group, the list and the section that this leaves empty, unless the original had them. */
function removeWithEmptied(settings: JsonDocument, path: Path, original: JsonDocument): void {
  settings.remove(path);
  const parent = path.slice(0, -1);
  if (parent.length === 0 || !settings.isEmpty(parent)) return;
  const isInGroup = parent[0] === 'hooks' && parent.length > 2;
  if (isInGroup) removeWithEmptied(settings, parent.slice(0, -1), original);
  else if (original.typeOf(parent) === undefined) removeWithEmptied(settings, parent, original);
}
