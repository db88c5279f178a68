import { setTimeout as sleep } from 'node:timers/promises';
import { claudeCall, clientSession } from '../support/session.ts';
import { inSandbox, range, report } from './measure.ts';

const AGENTS = 10;

/** Each agent edits, tests and commits a file of its own, in a worktree of its own. None needs to hear anything. */
export const quiet = (turns = 5) =>
  inSandbox(async (box) => {
    box.write('package.json', '{ "scripts": { "test": "sleep 1.5" } }');
    box.sh('git add . && git commit -qm package');
    const heard = await Promise.all(
      range(AGENTS).map(async (i) => {
        await sleep(i * 2500);
        const session = await clientSession(box, 'claude', { cwd: box.worktree(`w${i}`) }).begin(`agent-${i}`);
        for (const turn of range(turns)) {
          const steps = [
            () => session.prompt(),
            () =>
              session.tools(claudeCall('Write', { file_path: box.write(`${session.cwd}/part-${i}.js`, `// ${turn}`) })),
            () => session.shell('npm test'),
            () => session.shell('git add -A && git commit -qm step'),
            () => session.stop().then(() => sleep(7000)),
          ];
          for (const step of steps) await step().then(() => sleep(3000));
        }
        return session.heard;
      }),
    );
    const said = heard.join('');
    const perTurn = { value: Buffer.byteLength(said) / (AGENTS * turns), detail: said.split('\n')[0] };
    report('needless bytes a turn, for ten agents on separate files', perTurn, '', { atMost: 10 });
  });
