// A file's *content* is its mode and its blob id, as in `100644 e69de29…`. So what is on the disk can be compared with
// what git has, and with what was there before, without running git or keeping a byte of it.
import { readFileSync, readlinkSync, type Stats } from 'node:fs';
import { digest } from '../host/digest.js';
import { changedAt, linkStatOf } from '../system/files.js';

export const ABSENT = 'absent';
export const FOLDER = 'folder';
export const LINK_MODE = '120000';

// Hooks wait for the hash. A larger file is known by its size and its time.
const MAX_HASHED = 1024 * 1024;

export interface FileStamp {
  /** It changes whenever the file is written, and costs no reading. */
  readonly stamp: string;
  readonly changedAt: number;
}

export interface FileState extends FileStamp {
  readonly content: string;
  /** Those of a regular file that is not too large. */
  readonly bytes?: Buffer;
}

export const contentOf = (mode = '0', id = ''): string => (Number(mode) === 0 ? ABSENT : `${mode} ${id}`);

export const blobOf = (content: string): string | undefined => /^\d+ ([0-9a-f]{40,})$/.exec(content)?.[1];

function stampFrom(stats: Stats | undefined): string {
  if (!stats) return ABSENT;
  return stats.isDirectory() ? FOLDER : `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
}

export const stampOfFile = (path: string): string => stampFrom(linkStatOf(path));

export function datedStampOf(path: string): FileStamp {
  const stats = linkStatOf(path);
  return { stamp: stampFrom(stats), changedAt: stats?.ctimeMs ?? changedAt(path) };
}

export function stateOfFile(path: string): FileState {
  const stats = linkStatOf(path);
  const stamp = stampFrom(stats);
  if (!stats) return { stamp, changedAt: changedAt(path), content: ABSENT };
  if (stats.isDirectory()) return { stamp, changedAt: stats.birthtimeMs || stats.ctimeMs, content: FOLDER };
  const fileMode = stats.mode & 0o100 ? '100755' : '100644';
  const mode = stats.isSymbolicLink() ? LINK_MODE : fileMode;
  const bytes = bytesOf(path, stats);
  const content = contentOf(mode, bytes ? blobId(bytes) : `${stats.size}:${stats.mtimeMs}`);
  return { stamp, changedAt: stats.ctimeMs, content, bytes: stats.isFile() ? bytes : undefined };
}

function bytesOf(path: string, stats: Stats): Buffer | undefined {
  try {
    if (stats.isSymbolicLink()) return readlinkSync(path, 'buffer');
    return stats.isFile() && stats.size <= MAX_HASHED ? readFileSync(path) : undefined;
  } catch {
    // It has just gone, or may not be read.
    return undefined;
  }
}

function blobId(bytes: Buffer): string {
  return digest(Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]), 'sha1');
}
