import { readFileSync, readlinkSync } from 'node:fs';

/** The words that started a process, or none if it cannot be seen. Outside Linux, one with a space in it is split. */
export function commandLineOf(pid: number): string[] {
  try {
    if (process.platform === 'linux') return readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
    const { execFileSync } = process.getBuiltinModule('node:child_process');
    return execFileSync('/bin/ps', ['-o', 'args=', '-p', `${pid}`], { encoding: 'utf8' })
      .trim()
      .split(/\s+/);
  } catch {
    return [];
  }
}

/** Whether its stdin or stdout is known to be no terminal. Only Linux tells. */
export function isRedirected(pid: number): boolean {
  try {
    return [0, 1].some((fd) => !/^\/dev\/(pts|tty|console)/.test(readlinkSync(`/proc/${pid}/fd/${fd}`)));
  } catch {
    return false;
  }
}
