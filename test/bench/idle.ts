import { setTimeout as sleep } from 'node:timers/promises';
import { NO_COOLDOWNS, until } from '../support/sandbox.ts';
import { clientSession } from '../support/session.ts';
import { query, watcherPids, watchersReady } from '../support/watchers.ts';
import { cpuMillisecondsOf, inSandbox, median, megabytesOf, range, report } from './measure.ts';
import { writeTranscript } from './startup.ts';

const SETTLE = 65_000;
const WINDOW = 180_000;

// It pushes as many distinct events as ~/events asks for.
const FLOOD = `import { readFileSync } from 'node:fs';
import { defineSensor } from 'attend';
import { filter, interval, map } from 'rxjs';
let sent = 0;
const wanted = () => Number(readFileSync(process.env.HOME + '/events', 'utf8'));
const some = () => Array.from({ length: 25 }, () => ({ magnitude: sent % 3, text: 'event ' + ++sent }));
export default defineSensor({ name: 'flood', source: interval(25).pipe(filter(() => sent < wanted()), map(some)) });
`;

const rest = () =>
  inSandbox(async (box) => {
    for (const _ of range(300)) box.spawn('sleep', ['900'], { stdio: 'ignore' });
    const node = box.spawn(process.execPath, ['-e', 'setInterval(() => {}, 1e6)']);
    for (const name of ['api', 'web', 'docs', 'ops']) {
      const session = clientSession(box, 'claude', { cwd: box.worktree(name) });
      // The last has a config file, and so loads the parser.
      if (name === 'ops') box.write(`${session.cwd}/.attend.yaml`, 'focus: [vite]');
      writeTranscript(session.transcript, 20);
      await session.begin(name);
      await session.shell(`echo ${name} > README.md; echo new > ${name}.ts`);
      await session.stop();
    }
    await watchersReady(box);
    await sleep(SETTLE);
    const pids = watcherPids(box);
    const before = pids.map(cpuMillisecondsOf);
    await sleep(WINDOW);
    const shares = pids.map((pid, i) => (100 * (cpuMillisecondsOf(pid) - before[i])) / WINDOW);
    report(
      "idle watcher's CPU, children included",
      { value: median(shares), detail: 'median of 4, over 3 minutes' },
      '%',
      { atMost: 0.4 },
    );

    const [sizes, base] = [pids.map(megabytesOf), megabytesOf(node.pid)];
    const ratio = (size) => ({ value: size / base, detail: `${size.toFixed(0)} MB against ${base.toFixed(0)} MB` });
    report("idle watcher's memory, against an idle node", ratio(median(sizes.slice(0, 3))), '×', { atMost: 1.7 });
    report('  with a config file', ratio(sizes[3]), '×', { atMost: 1.7 });
  });

const flood = () =>
  inSandbox(async (box) => {
    box.write('~/.config/attend/flood.mjs', FLOOD);
    box.write('~/events', '0');
    box.config(`${NO_COOLDOWNS}sensors: { flood: { module: flood.mjs } }`);
    const session = await clientSession(box).begin('api');
    await watchersReady(box);
    const sizes = [];
    for (const tenth of range(10)) {
      const wanted = (tenth + 1) * 10_000;
      box.write('~/events', `${wanted}`);
      await until(
        () => sleep(200).then(() => query(box, 'SELECT max(id) AS last FROM journal')[0].last >= wanted),
        undefined,
        120_000,
      );
      sizes.push(megabytesOf(watcherPids(box)[0]));
      await session.prompt();
    }
    const growth = {
      value: Math.max(...sizes.slice(5)) / Math.max(...sizes.slice(0, 5)),
      detail: `MB at each 10,000: ${sizes.map(Math.round).join(' ')}`,
    };
    report('memory over 100,000 events, second half against first', growth, '×', { atMost: 1.05 });
  });

export async function idle() {
  await rest();
  await flood();
}
