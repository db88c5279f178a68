import { readFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { listFolder } from '../files.js';
import { parseProcStat } from './process-identity.js';

const TICK = 10;

/** Whether a process has a child that it started after that time, with `NAME=value` among its variables. Only Linux tells. */
export function hasChildSince(pid: number, since: number, variable: string): boolean {
  const bootedAt = Date.now() - uptime() * 1000;
  return listFolder(`/proc/${pid}/task`)
    .flatMap((thread) => fromProc(`${pid}/task/${thread}/children`).match(/\d+/g) ?? [])
    .filter((child) => bootedAt + Number(parseProcStat(fromProc(`${child}/stat`))?.start) * TICK > since)
    .some((child) => fromProc(`${child}/environ`).split('\0').includes(variable));
}

/** Empty once the process has gone. */
function fromProc(file: string): string {
  try {
    return readFileSync(`/proc/${file}`, 'utf8');
  } catch {
    return '';
  }
}
