import { readdirSync, readFileSync } from 'node:fs';
import { until } from '../../support/sandbox.ts';

/** Every process started from a home, detached ones too. Only the suite's own are visible in its namespace. */
export function processesOf(home) {
  return readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry) && wordsOf(entry, 'environ').includes(`HOME=${home}`))
    .map((pid) => ({ pid: Number(pid), command: wordsOf(pid, 'cmdline').join(' ').trim() }));
}

/** Waits until no hook is in Node, so that none can take the mail that is meant to wake. */
export const hooksDone = (home) =>
  until(() => !processesOf(home).some(({ command }) => /attend\.cjs hook \w+$/.test(command)));

export function endProcessesOf(home) {
  return until(() => {
    const left = processesOf(home);
    for (const { pid } of left) unlessGone(() => process.kill(pid, 'SIGKILL'));
    return left.length === 0;
  });
}

const wordsOf = (pid, file) => unlessGone(() => readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0')) ?? [];

function unlessGone(action) {
  try {
    return action();
  } catch (error) {
    if (!['ENOENT', 'ESRCH', 'EACCES'].includes(error.code)) throw error;
  }
}
