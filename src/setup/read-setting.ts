import { parse as parseToml } from 'smol-toml';
import { messageOf } from '../../streams/format.js';
import { objectOf } from '../system/json.js';
import { withTilde } from '../system/paths.js';
import { readExactly } from './changes.js';
import { JsonDocument } from './json-document.js';

export function setting(files: readonly string[], ...keys: string[]): unknown {
  const values = files.map((file) =>
    reading(file, (text) => {
      if (!text?.trim()) return undefined;
      const all = file.endsWith('.toml') ? parseToml(text) : new JsonDocument(text, true).get([]);
      return keys.reduce((value, key) => objectOf(value)[key], all);
    }),
  );
  return values.findLast((value) => value !== undefined);
}

/** Names the file in any error. */
export function reading<T>(path: string, use: (text: string | undefined) => T): T {
  try {
    return use(readExactly(path));
  } catch (error) {
    throw new Error(`${withTilde(path)}: ${messageOf(error).split('\n')[0]}`);
  }
}
