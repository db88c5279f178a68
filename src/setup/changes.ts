import { isUtf8 } from 'node:buffer';
import { accessSync, constants, mkdirSync, readFileSync, realpathSync, rmdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { digest } from '../host/digest.js';
import type { Host } from '../host/host.js';
import { dataPath, isInside } from '../host/paths.js';
import { InputError } from '../system/errors.js';
import { linkStatOf, listFolder, readText, statOf } from '../system/files.js';
import { parseObject, textOf } from '../system/json.js';

export type Action = 'created' | 'updated' | 'removed' | 'unchanged';

/** Worked out in full before anything is written. */
interface Change {
  readonly action: Action;
  apply(): void;
}

export function installing(host: Host, edit: Edit): Change {
  const { path } = edit;
  const current = readExactly(path);
  const next = edit.add(current);
  const original = withoutAttend(host, edit, current);
  return {
    action: actionOf(path, current, next),
    apply() {
      const folder = mkdirSync(dirname(path), { recursive: true }) ?? receiptFor(host, path)?.folder;
      saveReceipt(host, path, { original, written: digest(next), folder });
      if (next !== current) writeFileAtomic.sync(path, next);
    },
  };
}

export function removing(host: Host, edit: Edit): Change {
  const { path } = edit;
  const current = readExactly(path);
  const next = withoutAttend(host, edit, current);
  return {
    action: actionOf(path, current, next),
    apply() {
      if (next === undefined) removeWithFolders(path, receiptFor(host, path)?.folder);
      else if (next !== current) writeFileAtomic.sync(path, next);
      rmSync(receiptPath(host, path), { force: true });
    },
  };
}

/** Refuses what could not be written back byte for byte. */
export function readExactly(path: string): string | undefined {
  const text = readText(path);
  if (text === undefined) {
    if (linkStatOf(path)) throw new InputError('it is a link to a missing file');
  } else if (!isUtf8(readFileSync(path))) throw new InputError('it is not UTF-8 text');
  return text;
}

function withoutAttend(host: Host, edit: Edit, text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  const receipt = receiptFor(host, edit.path);
  if (receipt?.written === digest(text)) return receipt.original;
  // A file that never names attend is not parsed, so that its faults hold up no removal.
  return receipt || (text.includes('attend') && edit.isIn(text)) ? edit.strip(text, receipt?.original) : text;
}

function actionOf(path: string, current: string | undefined, next: string | undefined): Action {
  if (next === current) return 'unchanged';
  if (current === undefined) return 'created';
  // An atomic write would replace a read-only file without complaint.
  accessSync(path, constants.W_OK);
  return next === undefined ? 'removed' : 'updated';
}

function removeWithFolders(path: string, madeFolder: string | undefined): void {
  // The user may have moved the file among their dotfiles, and linked it back.
  if (statOf(path)) rmSync(realpathSync(path));
  rmSync(path, { force: true });
  for (let folder = dirname(path); madeFolder && isInside(folder, madeFolder); folder = dirname(folder)) {
    if (statOf(folder) && listFolder(folder).length === 0) rmdirSync(folder);
  }
}

/** What it takes to undo init in one file. */
interface Receipt {
  /** The file without attend; missing if there was none. */
  readonly original?: string;
  /** The digest of the file as init left it. */
  readonly written: string;
  /** The outermost folder that init made for it. */
  readonly folder?: string;
}

const receiptPath = (host: Host, file: string): string =>
  dataPath(host, 'receipts', `${digest(file).slice(0, 16)}.json`);

function receiptFor(host: Host, file: string): Receipt | undefined {
  const { original, written, folder } = parseObject(readText(receiptPath(host, file), Infinity));
  if (typeof written !== 'string') return undefined;
  return { original: typeof original === 'string' ? original : undefined, written, folder: textOf(folder) };
}

function saveReceipt(host: Host, file: string, receipt: Receipt): void {
  mkdirSync(dataPath(host, 'receipts'), { recursive: true, mode: 0o700 });
  // Settings can hold keys.
  writeFileAtomic.sync(receiptPath(host, file), JSON.stringify({ file, ...receipt }), { mode: 0o600 });
}

/** The files that init has written to, and that are still there. */
export function filesWithReceipts(host: Host): string[] {
  return listFolder(dataPath(host, 'receipts'))
    .flatMap((name) => textOf(parseObject(readText(dataPath(host, 'receipts', name), Infinity)).file) ?? [])
    .filter(statOf);
}

/** What attend puts into one file. Pure: `undefined` stands for no file. */
export interface Edit {
  readonly path: string;
  /** For the user, such as "hooks". */
  readonly what: string;
  /** The client works without it, so a file that cannot take it is passed over. */
  readonly isOptional?: boolean;
  isIn(text: string): boolean;
  /** Changes nothing the second time. */
  add(text: string | undefined): string;
  /** Takes out what `add` puts in, except what `original` had already. */
  strip(text: string, original: string | undefined): string | undefined;
}
