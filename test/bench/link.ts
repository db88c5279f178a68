import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { openMailbox } from '../../src/index.ts';
import { relayPid } from '../support/nats.ts';
import { ROOT, until } from '../support/sandbox.ts';
import { claudeIn } from './claude.ts';
import { mailDelay } from './latency.ts';
import { inSandboxes, linkAll, withServer } from './linked.ts';
import {
  cpuMillisecondsOf,
  median,
  paired,
  percentile,
  proportionalMegabytesOf,
  range,
  report,
  sum,
} from './measure.ts';
import { commandsIn } from './startup.ts';

const AGENTS = 5;
const NOISE = 1.05;
// With fewer, the ratio varies by a hundredth from run to run.
const PAIRS = 400;

/** For a process that stands for another computer, and so should take no core from the command that is timed. */
const giveSpareTimeOnly = (pid) => execFileSync('chrt', ['--all-tasks', '--idle', '--pid', '0', `${pid}`]);

export const link = () =>
  withServer((server) =>
    inSandboxes(3, async ([here, there, alone]) => {
      const names = range(10).map((i) => `w${i}`);
      const watchers = [];
      for (const name of names) watchers.push(await there.run(`--agent ${name}`));
      const [linked, unlinked] = [await commandsIn(here), await commandsIn(alone)];
      await linkAll(server, [here, there]);

      process.env.HOME = here.home;
      const mailbox = openMailbox({ agent: 'sender', cwd: here.repo });
      const delays = [];
      for (const i of range(100)) {
        // By turns, so that each watcher has rested for longer than the message lane's cooldown.
        await sleep(350);
        delays.push(await mailDelay(mailbox, `${names[i % 10]}@m1`, watchers[i % 10]));
      }
      mailbox.close();
      report('send to line on another machine, p50', { value: median(delays) }, ' ms', { atMost: 50 });
      report('send to line on another machine, p99', { value: percentile(delays, 0.99) }, ' ms');

      await there.stop();
      for (const pid of [server.pid, relayPid(there)]) giveSpareTimeOnly(pid);
      const across = () => linked['attend send']('w0@m1');
      const pairs = ['quiet hook', 'hook that delivers a message'].map((name) => [name, linked[name], unlinked[name]]);
      for (const [name, subject, baseline] of [...pairs, ['attend send', across, unlinked['attend send']]])
        report(`${name}, linked against unlinked`, paired(subject, baseline, PAIRS), '×', { atMost: NOISE });
    }),
  );

/** Every agent sends to agents on other machines by turns, and reads its own, which sends read receipts. */
export const machines = (count = 20, rate = 210, seconds = 30) =>
  withServer((server) =>
    inSandboxes(count, async (boxes) => {
      for (const box of boxes) {
        const claude = claudeIn(box);
        for (const name of range(AGENTS).map((i) => `a${i}`))
          await (await claude.open(name)).exec(`attend begin ${name}`);
      }
      await linkAll(server, boxes);
      const relays = boxes.map(relayPid);
      async function costOf(work) {
        const used = () => [sum(relays.map(cpuMillisecondsOf)), cpuMillisecondsOf(server.pid), performance.now()];
        const before = used();
        await work();
        const [relay, nats, elapsed] = used().map((total, i) => total - before[i]);
        return { relay, nats, elapsed };
      }
      await sleep(10_000);
      const idle = await costOf(() => sleep(30_000));

      const total = rate * seconds;
      const senders = boxes.map((box, m) =>
        box.spawn(process.execPath, [`${ROOT}/test/bench/machine.mjs`, m, count, AGENTS, rate, total]),
      );
      await until(
        () => senders.every(({ out }) => out.includes('ready')),
        () => senders.map(({ err }) => err).join(''),
      );
      const [delays, arrivals, looks] = [[], new Map(), boxes.map(arrivalsIn)];
      const busy = await costOf(async () => {
        for (const { child } of senders) child.stdin.end(`${Date.now()}`);
        for (const end = Date.now() + 3000 * seconds; arrivals.size < total && Date.now() < end; await sleep(50)) {
          for (const { n, due } of looks.flatMap((news) => news())) {
            arrivals.set(n, (arrivals.get(n) ?? 0) + 1);
            delays.push(Date.now() - due);
          }
        }
      });

      // Had anything fallen behind, the last message would be late by the backlog.
      const held = (1000 * arrivals.size) / busy.elapsed;
      report(`${count} machines of ${AGENTS} agents, messages a second`, { value: held }, '', {
        atLeast: Math.round(rate / 1.05),
      });
      report(
        '  send to stored, p99',
        { value: percentile(delays, 0.99), detail: `p50 ${median(delays).toFixed(0)} ms` },
        ' ms',
      );
      report('  lost or repeated', { value: range(total).filter((n) => arrivals.get(n) !== 1).length }, '', {
        atMost: 0,
      });
      report("  relays' CPU for a message and its receipts", { value: busy.relay / total }, ' ms');
      report("  the server's CPU for the same", { value: busy.nats / total }, ' ms');
      report('  an idle relay, of a core', { value: (100 * idle.relay) / idle.elapsed / count }, '%');
      report('  the idle server, of a core', { value: (100 * idle.nats) / idle.elapsed }, '%');
      report("  a relay's memory (PSS)", { value: median(relays.map(proportionalMegabytesOf)) }, ' MB');
    }),
  );

/** Returns a function that gives the messages that have come since its last call. */
function arrivalsIn(box) {
  const database = new DatabaseSync(`${box.state}/attend.db`, { timeout: 10_000 });
  let last = 0;
  return () => {
    const rows = database.prepare('SELECT id, body FROM messages WHERE id > ? AND origin IS NOT NULL').all(last);
    last = rows.at(-1)?.id ?? last;
    return rows.map(({ body }) => JSON.parse(body));
  };
}
