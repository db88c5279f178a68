import { setTimeout as sleep } from 'node:timers/promises';
import { openMailbox } from '../../src/index.ts';
import { inSandbox, median, percentile, range, report } from './measure.ts';

const WATCHERS = 10;
const POLL_INTERVAL = 30_000;
// With ten watchers by turns, each has been at rest for longer than the message lane's cooldown.
const SEND_GAP = 350;

export function printedAt(watcher, text) {
  return new Promise((resolve) => {
    watcher.child.stdout.on('data', function look() {
      if (!watcher.out.includes(text)) return;
      watcher.child.stdout.off('data', look);
      resolve(performance.now());
    });
  });
}

let sent = 0;

/** The clock starts before the send, so it holds the commit too. */
export async function mailDelay(mailbox, name, watcher) {
  const text = `message ${++sent}.`;
  const [printed, started] = [printedAt(watcher, text), performance.now()];
  mailbox.send(text, { to: name });
  return (await printed) - started;
}

async function switchDelay(box, { cwd, watcher }) {
  const [printed, started] = [printedAt(watcher, 'branch changed'), performance.now()];
  box.spawn('git', ['switch', '-qc', 'moved'], { cwd });
  return (await printed) - started;
}

/** Each watches a repository of its own, on the default limits. */
function withWatchers(config, work) {
  return inSandbox(async (box) => {
    box.config(config);
    const posts = [];
    for (const i of range(WATCHERS)) {
      box.sh(`git clone -q . ../w${i}`);
      const cwd = `${box.home}/w${i}`;
      posts.push({ name: `w${i}`, cwd, watcher: await box.run(`--agent w${i}`, { cwd }), readyAt: Date.now() });
    }
    const mailbox = openMailbox({ agent: 'sender', cwd: box.repo });
    return work(box, mailbox, posts).finally(mailbox.close);
  });
}

export async function latency() {
  const on = await withWatchers('triggers: true', async (box, mailbox, posts) => {
    const [mail, branch] = [[], []];
    await sleep(3000);
    for (const i of range(200)) {
      const { name, watcher } = posts[i % WATCHERS];
      mail.push(await mailDelay(mailbox, name, watcher));
      await sleep(SEND_GAP);
    }
    for (const post of posts) branch.push(await switchDelay(box, post));
    return { mail, branch };
  });

  // Without triggers the delay depends on where in the poll interval the change falls, so each has its own tenth.
  const off = await withWatchers('triggers: false', (box, mailbox, posts) =>
    Promise.all(
      posts.map(async (post, i) => {
        await sleep(post.readyAt + ((i + 0.5) / WATCHERS) * POLL_INTERVAL - Date.now());
        return Promise.all([mailDelay(mailbox, post.name, post.watcher), switchDelay(box, post)]);
      }),
    ),
  );

  const sooner = (polled, triggered) => ({
    value: median(polled) / median(triggered),
    detail: `${(median(polled) / 1000).toFixed(1)} s with triggers off`,
  });
  report('send to line printed, p50', { value: median(on.mail) }, ' ms', { atMost: 20 });
  report('send to line printed, p99', { value: percentile(on.mail, 0.99) }, ' ms', { atMost: 100 });
  report(
    '  sooner than by polling',
    sooner(
      off.map(([mail]) => mail),
      on.mail,
    ),
    '×',
    { atLeast: 500 },
  );
  report('branch switch to line printed, slowest of 10', { value: Math.max(...on.branch) }, ' ms', { atMost: 600 });
  report(
    '  sooner than by polling',
    sooner(
      off.map(([, branch]) => branch),
      on.branch,
    ),
    '×',
    { atLeast: 25 },
  );
}
