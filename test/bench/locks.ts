import { readFileSync } from 'node:fs';
import { countUnderLock, killAtRandom } from '../sharing/lock-contest.ts';
import { ENTRY, until } from '../support/sandbox.ts';
import { watchersReady } from '../support/watchers.ts';
import { claudeIn } from './claude.ts';
import { emptyNode, inSandbox, median, paired, percentile, range, report, timed } from './measure.ts';

/** From the last act of one command to the first of the next. */
async function handovers(box, waiters, { kill = false } = {}) {
  const times = box.write('~/times', '');
  const stamp = `date +%s%N >> ${times}`;
  const holder = box.start(['lock', 'db', '--', 'sh', '-c', `echo held; read go <&0; ${stamp}`], { stdio: 'pipe' });
  await until(() => holder.out);
  const queue = range(waiters).map(() => box.start(['lock', 'db', '--', 'sh', '-c', `${stamp}; sleep 0.1; ${stamp}`]));
  await until(() => queue.every(({ err }) => err));
  // The end of its stdin lets the command go on, and Node closes that when attend dies.
  if (kill) holder.child.kill('SIGKILL');
  else holder.child.stdin.end();
  for (const waiter of queue) if ((await waiter.exited) !== 0) throw new Error(waiter.err);
  const at = readFileSync(times, 'utf8').trim().split('\n').map(BigInt);
  return range(waiters).map((i) => Number(at[2 * i + 1] - at[2 * i]) / 1e6);
}

export const locks = () =>
  inSandbox(async (box) => {
    // As for the other commands, a session and its watcher have the store open.
    const session = await claudeIn(box).open('api');
    await session.prompt();
    await watchersReady(box);
    const free = () => timed(box, [process.execPath, ENTRY, 'lock', 'db', '--', 'true'], { env: session.env });
    report('attend lock, uncontended, against an empty node', paired(free, emptyNode(box)), '×', { atMost: 2 });

    for (const [name, waiters, rounds, options] of [
      ['a lock passes to the one waiter', 1, 20],
      ['a lock passes along 15 waiters', 15, 2],
      ['a lock passes on after attend was killed', 1, 10, { kill: true }],
    ]) {
      const times = [];
      for (const _ of range(rounds)) times.push(...(await handovers(box, waiters, options)));
      const detail = `95% within ${percentile(times, 0.95).toFixed(0)} ms`;
      report(name, { value: median(times), detail }, ' ms', { atMost: 50 });
    }
  });

export const contest = (seed = 1) =>
  inSandbox(async (box) => {
    const value = await countUnderLock(box, 16, 25);
    report('16 processes add 1 under a lock, 25 times each', { value }, '', { atLeast: 400 });

    const { overlaps, failures, finished, killed, outlived } = await killAtRandom(box, {
      contenders: 16,
      rounds: 25,
      seed,
    });
    const detail = `${finished} finished, ${killed} killed, ${outlived} commands outlived attend`;
    report('commands that overlap under random SIGKILLs', { value: overlaps.length, detail }, '', { atMost: 0 });
    report('waits that failed among them', { value: failures.length, detail: failures[0] }, '', { atMost: 0 });
  });
