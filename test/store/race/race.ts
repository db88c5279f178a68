import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DatabaseSync } from '@photostructure/sqlite';
import { until } from '../../support/sandbox.ts';

const WORKER = fileURLToPath(new URL('worker.mjs', import.meta.url));

function logged(box, role) {
  const logs = readdirSync(box.home).filter((file) => file.startsWith(`${role}-`));
  return logs.flatMap((file) => readFileSync(join(box.home, file), 'utf8').split('\n').slice(0, -1));
}

export function integrityOf(box) {
  return new DatabaseSync(join(box.state, 'attend.db')).prepare('PRAGMA integrity_check').all()[0].integrity_check;
}

/**
 * Races real processes on a store that does not exist yet. `kills` has a [progress, victim] pair for each SIGKILL,
 * both from 0 to 1: how far the sends have come, and which process dies. It is replaced by a new one.
 */
export async function race(box, { senders, messages, readers, kills = [] }) {
  let serial = 0;
  const start = (role) =>
    Object.assign(box.spawn(process.execPath, [WORKER, role, `s${serial++}`, messages]), { role });
  const all = [...Array(senders).fill('sender'), ...Array(readers).fill('reader')].map(start);

  for (const [progress, pick] of kills.toSorted(([a], [b]) => a - b)) {
    await until(() => logged(box, 'sender').length >= progress * senders * messages);
    const running = all.filter(({ child }) => child.exitCode === null && !child.killed);
    const victim = running[Math.floor(pick * running.length)];
    victim.child.kill('SIGKILL');
    all.push(start(victim.role));
  }
  await Promise.all(all.filter(({ role }) => role === 'sender').map(({ exited }) => exited));
  box.write('~/stop', '');
  await Promise.all(all.map(({ exited }) => exited));

  const received = logged(box, 'reader');
  for (let rest = [null]; rest.length > 0; received.push(...rest)) {
    rest = box.json('attention --agent reader --limit 500').items.map(({ content }) => content);
  }
  const failures = all.filter(({ code }) => code !== 0 && code !== 'SIGKILL').map(({ err }) => err);
  return { confirmed: logged(box, 'sender'), received, failures, integrity: integrityOf(box) };
}
