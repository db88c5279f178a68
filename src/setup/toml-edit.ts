// No TOML library keeps comments and layout. So the text is edited, and the parser confirms that nothing else has changed.

import { isDeepStrictEqual } from 'node:util';
import { parse } from 'smol-toml';
import type { TomlList } from '../clients/setup.js';
import { InputError } from '../system/errors.js';
import { type Json, listOf, objectOf } from '../system/json.js';
import type { Edit } from './changes.js';

const MARK = '# Added by `attend init`.';
// The line break before it is ours only right after the bracket. Any other may be what ends a comment of the user's.
const OUR_LINE = new RegExp(`(?:(?<=^[^#\\n]*\\[)\\r?\\n|^)[ \\t]*"(?:[^"\\\\\\n]|\\\\.)*",? ${MARK}\\r?\\n`, 'gm');

/** Puts one entry into a list, on a line of its own. */
export function tomlListEdit(path: string, what: string, list: TomlList, entry: string): Edit {
  const { table, key, unless } = list;
  return {
    path,
    what,
    isOptional: true,
    isIn: (text) => text.includes(MARK),

    add(text = '') {
      if (settingsIn(text)[unless] !== undefined) throw new InputError(`it sets ${unless}`);
      if (listOf(objectOf(settingsIn(text)[table])[key]).includes(entry)) return text;
      // The line of an earlier init may name another folder.
      const bare = text.replace(OUR_LINE, '');
      const before = settingsIn(bare);
      const section = objectOf(before[table]);
      const wanted = { ...before, [table]: { ...section, [key]: [entry, ...listOf(section[key])] } };
      const edited = waysToAdd(bare, list, entry).find((way) => means(way, wanted));
      if (edited === undefined) throw new InputError(`${table}.${key} is written in a way that attend cannot add to`);
      return edited;
    },

    strip(text, original) {
      const had = settingsIn(original ?? '')[table];
      let rest = text.replace(OUR_LINE, '');
      if (objectOf(had)[key] === undefined) rest = withoutEmpty(rest, list, had === undefined);
      return rest === '' && original === undefined ? undefined : rest;
    },
  };
}

/** Into the list, into the table, or as a new table. At most one is right. */
function waysToAdd(text: string, { table, key }: TomlList, entry: string): string[] {
  const lineBreak = text.includes('\r\n') ? '\r\n' : '\n';
  const line = `${lineBreak}  ${JSON.stringify(entry)}, ${MARK}${lineBreak}`;
  const assignment = `${key} = [${line}]${lineBreak}`;
  const afterEach = (pattern: string, addition: string): string[] =>
    [...text.matchAll(new RegExp(pattern, 'g'))].map(({ index, 0: { length } }) =>
      [text.slice(0, index + length), addition, text.slice(index + length)].join(''),
    );
  return [
    ...afterEach(`${key}["']?\\s*=\\s*\\[`, line),
    ...afterEach(`\\[\\s*${table}\\s*\\][^\\n]*\\n`, assignment),
    `${text}${text === '' ? '' : lineBreak}[${table}]${lineBreak}${assignment}`,
  ];
}

/** Removes the list if it is empty, and with `tableToo` the table if that was all that it held. */
function withoutEmpty(text: string, { table, key }: TomlList, tableToo: boolean): string {
  const { [table]: section, ...others } = settingsIn(text);
  const { [key]: entries, ...siblings } = objectOf(section);
  if (listOf(entries).length > 0) return text;
  const assignment = `${key} = \\[\\]\\r?\\n`;
  const without = (pattern: string, settings: Json): string | undefined =>
    [...text.matchAll(new RegExp(pattern, 'gm'))]
      .map(({ index, 0: { length } }) => text.slice(0, index) + text.slice(index + length))
      .find((way) => means(way, settings));
  const withoutTable = tableToo ? without(`(\\r?\\n)?\\[${table}\\]\\r?\\n${assignment}`, others) : undefined;
  return withoutTable ?? without(`^${assignment}`, { ...others, [table]: siblings }) ?? text;
}

/** The clone has plain objects, which can be compared with those made here. */
const settingsIn = (text: string): Json => structuredClone(parse(text, { integersAsBigInt: 'asNeeded' }));

function means(text: string, settings: Json): boolean {
  try {
    return isDeepStrictEqual(settingsIn(text), settings);
  } catch {
    return false;
  }
}
