import { setTimeout as sleep } from 'node:timers/promises';
import { openMailbox } from '../../src/index.ts';
import { ENTRY } from '../support/sandbox.ts';
import { contentOf, largeWorktrees, pathOf, WORKTREES } from './large.ts';
import { mailDelay } from './latency.ts';
import { inSandbox, median, range, report, timed } from './measure.ts';

/** Each worktree changes files of its own, and a tenth as many that the first changes too. */
function makeDirty(box, trees, count) {
  for (const [t, tree] of trees.entries()) {
    for (const n of range(count)) {
      const file = n % 10 === 0 && (t === 0 || (n / 10) % (WORKTREES - 1) === t - 1) ? n : t * 1000 + 5000 + n;
      box.write(`${tree}/${pathOf(file)}`, contentOf(file, t * 2));
    }
  }
}

export const scale = () =>
  inSandbox(async (box) => {
    const trees = await largeWorktrees(box);
    for (const [t, cwd] of trees.entries()) box.sh(`attend begin --agent w${t}`, { cwd });

    const [cwd] = trees;
    const whole = (...args) =>
      median(range(5).map(() => timed(box, [process.execPath, ENTRY, ...args, '--agent', 'w0'], { cwd })));
    const [few, many] = [100, 1000].map((count) => {
      makeDirty(box, trees, count);
      const found = box.json('overlap --agent w0', { cwd }).overlaps.length;
      if (found !== count / 10) throw new Error(`found ${found} overlaps`);
      return { git: whole('sensors'), overlap: whole('overlap') };
    });
    for (const sensor of ['git', 'overlap']) {
      const detail = `${many[sensor].toFixed(0)} ms against ${few[sensor].toFixed(0)} ms`;
      report(`${sensor} poll from cold, with 10× the dirty files`, { value: many[sensor] / few[sensor], detail }, '×', {
        atMost: 10,
      });
    }

    // Both sensors poll without a pause, and every worktree keeps changing.
    box.config('sensors: { git: { interval: 0.05 }, overlap: { interval: 0.05 } }');
    box.spawn('sh', ['-c', `while sleep 0.5; do touch ../w*/${pathOf(0)}; done`], { cwd });
    const watcher = await box.run('--agent w0', { cwd });
    const mailbox = openMailbox({ agent: 'sender', cwd });
    await sleep(15_000);
    const delays = [];
    for (const _ of range(20)) {
      delays.push(await mailDelay(mailbox, 'w0', watcher));
      await sleep(3100);
    }
    mailbox.close();
    const slowest = { value: Math.max(...delays), detail: `median ${median(delays).toFixed(0)} ms` };
    report('send to line printed during those polls, slowest of 20', slowest, ' ms', { atMost: 100 });
  });
