import { setTimeout as sleep } from 'node:timers/promises';
import { claudeCall } from '../support/session.ts';
import { watchersReady } from '../support/watchers.ts';
import { claudeIn } from './claude.ts';
import { coreShare, inSandbox, proportionalMegabytesOf, range, report, sum } from './measure.ts';
import { writeTranscript } from './startup.ts';

const AGENTS = 10;
const OTHER_PROCESSES = 300;

export const idle = (settle = 40, seconds = 120) =>
  inSandbox(async (box) => {
    const claude = claudeIn(box);
    for (const _ of range(OTHER_PROCESSES)) claude.prop();
    const waiters = [];
    for (const i of range(AGENTS)) {
      const cwd = box.worktree(`w${i}`);
      // So that the watcher loads the parser.
      if (i === 0) box.write(`${cwd}/.attend.yaml`, 'focus: [vite]');
      const session = await claude.open(`s${i}`, cwd);
      writeTranscript(session.transcript, 20);
      await session.prompt();
      const command = `echo new > w${i}.ts`;
      await session.exec(command);
      await session.hook('PostToolBatch', claudeCall('Bash', { command }));
      await session.hook('Stop');
      waiters.push(session.wait('Stop'));
    }
    await watchersReady(box);
    await sleep(settle * 1000);
    const value = await coreShare(box, claude.processes, () => sleep(seconds * 1000));
    if (waiters.some(({ code }) => code !== undefined)) throw new Error('a waiter ended, so not every agent was idle');

    const detail = `over ${seconds} s, children included`;
    report('ten idle agents: watcher and waiters, share of a core', { value, detail }, '%', { atMost: 0.4 });
    const memory = { value: sum(claude.processes().map(proportionalMegabytesOf)) };
    report('  their memory (PSS)', memory, ' MB', { atMost: 60 + AGENTS });
  });
