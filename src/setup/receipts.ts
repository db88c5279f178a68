import { createHash } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import { listFolder, readText } from '../system/files.js';
import { parseObject, textOf } from '../system/json.js';
import { dataPath } from '../system/paths.js';

/** What it takes to undo init in one file. */
interface Receipt {
  /** The file without attend; missing if there was none. */
  readonly original?: string;
  /** The digest of the file as init left it. */
  readonly written: string;
  /** The outermost folder that init made for it. */
  readonly folder?: string;
}

export const digest = (text: string): string => createHash('sha256').update(text).digest('hex');

const receiptPath = (file: string): string => dataPath('receipts', `${digest(file).slice(0, 16)}.json`);

export function receiptFor(file: string): Receipt | undefined {
  const { original, written, folder } = parseObject(readText(receiptPath(file), Infinity));
  if (typeof written !== 'string') return undefined;
  return { original: typeof original === 'string' ? original : undefined, written, folder: textOf(folder) };
}

export function saveReceipt(file: string, receipt: Receipt): void {
  mkdirSync(dataPath('receipts'), { recursive: true, mode: 0o700 });
  // Settings can hold keys.
  writeFileAtomic.sync(receiptPath(file), JSON.stringify({ file, ...receipt }), { mode: 0o600 });
}

export const dropReceipt = (file: string): void => rmSync(receiptPath(file), { force: true });

export function hasReceiptsBesides(files: readonly string[]): boolean {
  const known = files.map(receiptPath);
  return listFolder(dataPath('receipts')).some((name) => !known.includes(dataPath('receipts', name)));
}
