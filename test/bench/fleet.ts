import { setTimeout as sleep } from 'node:timers/promises';
import { occurrences } from '../support/sandbox.ts';
import { claudeCall } from '../support/session.ts';
import { claudeIn } from './claude.ts';
import {
  coreShare,
  emptyNode,
  inSandbox,
  paired,
  percentile,
  proportionalMegabytesOf,
  range,
  report,
  sum,
} from './measure.ts';

const PER_WORKTREE = 3;
const STEPS = 5;
const STEP = 3000;
const SETTLE = 10_000;

/** Each agent runs a tool every 3 s. Every 15 s it edits a file, writes to a peer and ends its turn. */
const busyFleet = (agents, seconds) =>
  inSandbox(async (box) => {
    const claude = claudeIn(box);
    const trees = range(Math.ceil(agents / PER_WORKTREE)).map((t) => box.worktree(`w${t}`));
    const [sessions, names] = [[], []];
    for (const i of range(agents)) {
      const session = await claude.open(`s${i}`, trees[Math.floor(i / PER_WORKTREE)]);
      names.push((await session.exec('attend whoami')).out.trim());
      session.wait('SessionStart', { source: 'startup' });
      sessions.push(session);
    }
    await sleep(SETTLE);
    const megabytes = () => sum(claude.processes().map(proportionalMegabytesOf));
    const atRest = megabytes();
    const quietHook = paired(() => sessions[0].timeHook(), emptyNode(box));

    const [sent, hookTimes, end] = [[], [], Date.now() + seconds * 1000];
    async function work(session, i) {
      async function hook(event, fields = {}) {
        const started = performance.now();
        await session.hook(event, fields);
        hookTimes.push(performance.now() - started);
      }
      await sleep((i * STEPS * STEP) / agents);
      for (let turn = 0; Date.now() < end; turn++) {
        await hook('UserPromptSubmit', { prompt: 'go on' });
        for (const step of range(STEPS)) {
          const file_path = step
            ? `${session.cwd}/README.md`
            : box.write(`${session.cwd}/part-${i}.js`, `// ${turn}\n`);
          await hook('PostToolBatch', claudeCall(step ? 'Read' : 'Write', { file_path }, 'ok'));
          await sleep(STEP);
        }
        // A send that fails counts as lost.
        const [to, text] = [(i + 1) % agents, `note-${i}-${turn}.`];
        await session.exec(`attend send --fyi --to ${names[to]} ${text}`);
        sent.push({ to, text });
        await hook('Stop');
      }
    }
    const cpu = await coreShare(box, claude.processes, () => Promise.all(sessions.map(work)));
    for (const session of sessions) await session.prompt();

    const times = sent.map(({ to, text }) => occurrences(sessions[to].heard, text));
    const count = (test) => ({ value: times.filter(test).length, detail: `of ${sent.length}` });
    const memory = { value: atRest, detail: `${megabytes().toFixed(0)} MB after the work` };
    report(
      `${agents} busy agents: messages lost`,
      count((n) => n === 0),
      '',
      { atMost: 0 },
    );
    report(
      '  messages repeated',
      count((n) => n > 1),
      '',
      { atMost: 0 },
    );
    report('  memory of the watcher and the waiters (PSS)', memory, ' MB', { atMost: 60 + agents });
    report('  their share of a core, children included', { value: cpu }, '%', { atMost: 25 });
    report('  quiet hook, against an empty node', quietHook, '×', { atMost: 0.3 });
    report('  any hook, p99', { value: percentile(hookTimes, 0.99) }, ' ms');
  });

export async function fleet(agents, seconds = 45) {
  for (const size of agents ? [agents] : [10, 30, 100]) await busyFleet(size, seconds);
}
