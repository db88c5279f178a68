import { listOf } from '../system/json.js';
import { expandPath, isInside, statePath } from '../system/paths.js';

/** Whether a list of folders in a client's settings takes in the state folder. Relative ones start at `base`. */
export function coversStore(folders: unknown, base: string): boolean {
  return listOf(folders).some(
    (folder) => typeof folder === 'string' && isInside(statePath(), expandPath(folder.replace(/\/\*\*$/, ''), base)),
  );
}
