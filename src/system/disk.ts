import { readFileSync, statfsSync } from 'node:fs';
import { statOf } from './files.js';

const LEAST_ROOM = 256 * 1024;
// The byte of the -shm file that SQLite's one writer locks.
const WRITER = 120;

export function isDiskFull(folder: string): boolean {
  const { bavail = Infinity, bsize = 1 } = statOf(folder) ? statfsSync(folder) : {};
  return bavail * bsize < LEAST_ROOM;
}

/** `process 123 (python3, stopped)`, where Linux tells. */
export function lockHolder(shm: string): string | undefined {
  try {
    const locks = readFileSync('/proc/locks', 'utf8').matchAll(/^\d+: POSIX +\w+ +WRITE (\d+) \w+:\w+:(\d+) (\d+)/gm);
    const [, pid] =
      [...locks].find(([, , inode, start]) => Number(inode) === statOf(shm)?.ino && Number(start) === WRITER) ?? [];
    const [, name, state] = /\((.*)\) (\w)/s.exec(readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? [];
    return `process ${pid} (${name}${state === 'T' ? ', stopped' : ''})`;
  } catch {
    return undefined;
  }
}
