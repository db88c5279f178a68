import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { waiterPipes } from '../../src/agents/waiters.js';
import { host } from './host.ts';
import { ENTRY, exists, isRunning, psField, until } from './sandbox.ts';
import { watcherPids } from './watchers.ts';

/** Has hooks run the launcher under this shell. Returns a function that tells how often it has started Node. */
export function countNodeStarts(box, shell = 'sh') {
  const log = box.write('~/node-starts', '');
  const node = box.write('~/counting-node', `#!/bin/sh\necho >> '${log}'\nexec '${process.execPath}' "$@"\n`, 0o755);
  box.launcher = `ATTEND_ENTRY='${ENTRY}' ATTEND_NODE='${node}' ${shell} '${join(ENTRY, '../launcher.sh')}'`;
  return () => readFileSync(log, 'utf8').length;
}

/** Has hooks wait for the watcher however slow the machine is, where they would give up after two seconds. */
export function liftDeadline(box) {
  const launcher = join(ENTRY, '../launcher.sh');
  const patient = box.write('~/launcher.sh', readFileSync(launcher, 'utf8').replace(/^deadline=.*/m, 'deadline=50'));
  box.launcher = box.launcher.replace(launcher, patient);
}

/** Waits until a live watcher takes the session's hooks. One that was killed leaves both its lease and its passes. */
export function hooksServed(box, sessionId, client = 'claude') {
  const pass = join(box.home, '.local/share/attend/run/passes', `${client}-${sessionId}`);
  const isServing = (pid) => watcherPids(box).includes(pid) && isRunning(pid);
  return until(() => existsSync(pass) && isServing(Number(readFileSync(pass, 'utf8').match(/\d+/))));
}

/** Starts the session's idle waiter. Returns that hook's result, wrapped so that it is not awaited. */
export async function armWaiter(box, session) {
  const before = waiterPipes(host, box.repo).map(({ path }) => path);
  const result = session.hook('stop', {}, '--wait');
  await until(() => waiterPipes(host, box.repo).some(({ path }) => !before.includes(path)));
  return { result };
}

export async function killWatcher(box) {
  const [pid] = watcherPids(box);
  process.kill(pid, 'SIGKILL');
  // Without /proc, the launcher takes a watcher for alive until it has been reaped.
  await until(() => !(process.platform === 'linux' ? isRunning : exists)(pid));
  return pid;
}

/** Stops the watcher, at a moment when it holds no lock, for as long as `work` takes. */
export async function withWatcherPaused(box, work) {
  const [pid] = watcherPids(box);
  const database = new DatabaseSync(join(box.state, 'attend.db'), { timeout: 10_000 });
  database.exec('BEGIN IMMEDIATE');
  process.kill(pid, 'SIGSTOP');
  try {
    await until(() => psField(pid, 'stat').includes('T')).finally(() => database.close());
    return await work();
  } finally {
    if (isRunning(pid)) process.kill(pid, 'SIGCONT');
  }
}
