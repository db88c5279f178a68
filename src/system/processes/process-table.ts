import { readlinkSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import psList from 'ps-list';
import { catchError, map, type Observable, of } from 'rxjs';
import type { ProcessInfo } from '../../../streams/sensors/runs.js';
import { codeOf } from '../errors.js';
import { listFolder, statOf } from '../files.js';
import { run } from './run.js';

const MOMENT = 150;

export async function processTable(): Promise<ProcessInfo[]> {
  const processes = await psList({ all: false }).catch((error: unknown) => {
    throw codeOf(error) === 'ENOENT' ? new Error('ps is not installed, or not on PATH') : error;
  });
  return processes.map(({ pid, ppid, startTime, cmd = '', path }) => ({
    pid,
    ppid,
    startedAt: startTime?.getTime() ?? 0,
    // ps joins arguments with spaces, so only the executable's own path can be kept whole.
    argv: path && cmd.startsWith(`${path} `) ? [path, ...cmd.slice(path.length + 1).split(' ')] : cmd.split(' '),
  }));
}

/**
 * ps is most of an idle watcher's cost. Linux lists pids cheaply, so there it is run only while the user's processes
 * come and go, and once more for one that has since turned into another program.
 */
export function rememberingProcessTable(): () => Promise<ProcessInfo[]> {
  let last: { readonly pids: string; readonly table: ProcessInfo[]; readonly settled: boolean } | undefined;
  if (process.platform !== 'linux') return processTable;
  return async () => {
    let pids = ownPids();
    if (last && pids.join() !== last.pids) {
      // Those of other polls, such as the git sensor's, are gone in a moment.
      await setTimeout(MOMENT);
      pids = pids.filter((pid) => statOf(`/proc/${pid}`));
    }
    const same = pids.join() === last?.pids;
    if (same && last?.settled) return last.table.filter(({ pid }) => pids.includes(`${pid}`));
    last = { pids: pids.join(), settled: same, table: await processTable() };
    return last.table;
  };
}

function ownPids(): string[] {
  return listFolder('/proc').filter((name) => /^\d/.test(name) && statOf(`/proc/${name}`)?.uid === process.getuid?.());
}

/** Each process's working folder: null once it has gone, and no entry where the system cannot tell. */
export function workingFolders(pids: readonly number[]): Observable<ReadonlyMap<number, string | null>> {
  if (process.platform === 'linux') return of(new Map(pids.map((pid) => [pid, folderFromProc(pid)])));
  return run('lsof', ['-a', '-d', 'cwd', '-Fn', '-p', pids.join(',')], { accept: (code) => code <= 1 }).pipe(
    map(({ text }) => new Map([...pids.map((pid) => [pid, null] as const), ...parseLsof(text)])),
    catchError(() => of(new Map())),
  );
}

function folderFromProc(pid: number): string | null {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return null;
  }
}

export function parseLsof(output: string): Map<number, string | null> {
  const entries = output.matchAll(/^p(\d+)\n(?:f.*\n)?n(.*)$/gm);
  return new Map([...entries].map(([, pid, folder]) => [Number(pid), folder ?? null]));
}
