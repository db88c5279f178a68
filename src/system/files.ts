import {
  constants,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
  type Stats,
  statfsSync,
  statSync,
  unlinkSync,
} from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { codeOf, InputError } from './errors.js';

/** File times come from a coarser clock than ours. */
export const CLOCK_SLACK = 20;

/** Opens a file of the state folder to write it. A sandboxed agent may have put a link or a named pipe there. */
export const WRITE_IN_PLACE = constants.O_WRONLY | constants.O_CREAT | constants.O_NOFOLLOW | constants.O_NONBLOCK;
/** No system opens a longer path. */
export const MAX_PATH = 4096;

// The last two are names that no file can have.
const ABSENT = new Set(['ENOENT', 'ENOTDIR', 'ENAMETOOLONG', 'ERR_INVALID_ARG_VALUE']);

function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (ABSENT.has(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

export function statOf(path: string): Stats | undefined {
  return ifPresent(() => statSync(path, { throwIfNoEntry: false }));
}

/** As `statOf`, but of a link itself. */
export function linkStatOf(path: string): Stats | undefined {
  return ifPresent(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** The path if it is a folder, or else the deepest one above it that exists. */
export function nearestFolder(path: string): string {
  let folder = path.slice(0, MAX_PATH);
  while (!statOf(folder)?.isDirectory()) folder = dirname(folder);
  return folder;
}

/** The same path with no link among its folders, of which the last few need not exist. What exists is spelt as on the disk. */
export function realFolderOf(path: string): string {
  const nearest = nearestFolder(dirname(path));
  return spelledAsOnDisk(join(realpathSync.native(nearest), relative(nearest, path)));
}

/** A disk that ignores letter case also ignores how an accent is encoded. */
export const foldCase = (text: string): string => text.normalize('NFC').toLowerCase();

/** For a path whose folder is real. The system's own realpath gives the disk's spelling, but would follow a link. */
function spelledAsOnDisk(path: string): string {
  try {
    const stats = linkStatOf(path);
    if (!stats?.isSymbolicLink()) return stats ? realpathSync.native(path) : path;
    const given = basename(path);
    const alike = listFolder(dirname(path)).filter((name) => foldCase(name) === foldCase(given));
    return alike.includes(given) ? path : join(dirname(path), alike[0] ?? given);
  } catch {
    // It has just gone, or its folder may not be looked into.
    return path;
  }
}

export function modifiedAt(path: string): number {
  return statOf(path)?.mtimeMs ?? 0;
}

/** When it was last written, moved or, as far as its folder tells, removed. */
export function changedAt(path: string): number {
  return linkStatOf(path)?.ctimeMs ?? changedAt(dirname(path));
}

/** Changes whenever the file does. */
export const fingerprint = (path: string): string => fingerprintOf(statOf(path));

export function fingerprintOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : 'absent';
}

export function listFolder(path: string): string[] {
  return ifPresent(() => readdirSync(path)) ?? [];
}

/** Nothing if there is no such file. Refuses what is too large, or a device or pipe that could be read for ever. */
export function readText(path: string, maxBytes = 1024 * 1024): string | undefined {
  const stats = statOf(path);
  if (!stats) return undefined;
  if (!stats.isFile()) throw new InputError(`${path} is not a regular file`);
  if (stats.size > maxBytes) throw new InputError(`${path} has ${stats.size} bytes; the limit is ${maxBytes}`);
  return ifPresent(() => readFileSync(path, 'utf8'));
}

/** `rmSync` would cost a hook half a millisecond to load. */
export const removeFile = (path: string): void => ifPresent(() => unlinkSync(path));

const LEAST_ROOM = 256 * 1024;

export function isDiskFull(folder: string): boolean {
  const { bavail = Infinity, bsize = 1 } = statOf(folder) ? statfsSync(folder) : {};
  return bavail * bsize < LEAST_ROOM;
}
