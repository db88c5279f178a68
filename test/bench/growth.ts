import { setTimeout as sleep } from 'node:timers/promises';
import { processesOf } from '../clients/rig/processes.ts';
import { NO_COOLDOWNS, until } from '../support/sandbox.ts';
import { claudeCall } from '../support/session.ts';
import { query, watcherPids, watchersReady } from '../support/watchers.ts';
import { claudeIn } from './claude.ts';
import { inSandbox, megabytesOf, openFilesOf, range, report } from './measure.ts';

// It pushes as many distinct events as ~/events asks for.
const FLOOD = `import { readFileSync } from 'node:fs';
import { defineSensor } from 'attend';
import { filter, interval, map } from 'rxjs';
let sent = 0;
const wanted = () => Number(readFileSync(process.env.HOME + '/events', 'utf8'));
const some = () => Array.from({ length: 25 }, () => ({ magnitude: sent % 3, text: 'event ' + ++sent }));
export default defineSensor({ name: 'flood', source: interval(25).pipe(filter(() => sent < wanted()), map(some)) });
`;

function reportGrowth(measure, sizes, unit = 'MB') {
  const value = Math.max(...sizes.slice(5)) / Math.max(...sizes.slice(0, 5));
  const detail = `${unit} at each tenth: ${sizes.map(Math.round).join(' ')}`;
  report(measure, { value, detail }, '×', { atMost: 1.05 });
}

export const flood = (events = 100_000) =>
  inSandbox(async (box) => {
    box.write('~/.config/attend/flood.mjs', FLOOD);
    box.write('~/events', '0');
    box.config(`${NO_COOLDOWNS}sensors: { flood: { module: flood.mjs } }`);
    const session = await claudeIn(box).open('api');
    await watchersReady(box);
    const [watcher] = watcherPids(box);
    const host = await until(() =>
      processesOf(box.home).find(({ pid, command }) => pid !== watcher && command.startsWith(process.execPath)),
    );
    const journalled = () => query(box, 'SELECT max(id) AS last FROM journal')[0].last;
    const [ours, modules] = [[], []];
    for (const tenth of range(10)) {
      const wanted = Math.ceil(((tenth + 1) * events) / 10);
      box.write('~/events', `${wanted}`);
      await until(
        () => sleep(200).then(() => journalled() >= wanted),
        () => `event ${wanted}`,
        120_000,
      );
      ours.push(megabytesOf(watcher));
      modules.push(megabytesOf(host.pid));
      await session.prompt();
    }
    reportGrowth(`memory over ${events.toLocaleString('en')} events, second half against first`, ours);
    reportGrowth("  that of the modules' process", modules);
  });

/** One session stays. The others take a turn in one of five worktrees, and every other one dies without a word. */
export const churn = (sessions = 1000) =>
  inSandbox(async (box) => {
    const claude = claudeIn(box);
    const trees = range(5).map((t) => box.worktree(`w${t}`));
    const stays = await claude.open('stays');
    await watchersReady(box);
    const [watcher] = watcherPids(box);

    async function visit(n) {
      const session = await claude.open(`s${n}`, trees[n % trees.length]);
      await session.prompt();
      await watchersReady(box);
      await session.hook('PostToolBatch', claudeCall('Read', { file_path: `${session.cwd}/README.md` }));
      await session.hook('Stop');
      const waiter = session.wait('Stop');
      if (n % 2) await session.hook('SessionEnd', { reason: 'other' });
      session.client.child.kill();
      return waiter;
    }

    const [sizes, files] = [[], []];
    const each = Math.ceil(sessions / 10);
    for (const tenth of range(10)) {
      const waiters = [];
      for (const i of range(each)) waiters.push(await visit(tenth * each + i));
      await until(() => waiters.every(({ code }) => code !== undefined));
      await until(() => query(box, 'SELECT 1 FROM sessions WHERE ended_at IS NULL').length === 1);
      await stays.prompt();
      sizes.push(megabytesOf(watcher));
      // The fewest of several looks, since a git that is running holds a few.
      const looks = await Promise.all(range(10).map((i) => sleep(i * 250).then(() => openFilesOf(watcher))));
      files.push(Math.min(...looks));
    }
    reportGrowth(`memory over ${sessions.toLocaleString('en')} sessions, second half against first`, sizes);
    reportGrowth('  open files', files, 'files');
  });
