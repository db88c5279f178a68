import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { watchersReady } from '../support/watchers.ts';
import { bareRig, CLIENTS, read } from './rig/index.ts';

// Every Node in the test's home loads this first.
const counter = (file) => `if (process.argv[2] === 'hook') require('fs').appendFileSync('${file}', '.');`;

describe.each(CLIENTS)('%s', (client) => {
  it('runs a quiet hook without Node, and starts Node for mail', async ({ annotate }) => {
    const rig = await bareRig();
    const file = rig.write('~/node-starts', '');
    const starts = () => readFileSync(file, 'utf8').length;
    rig.env.NODE_OPTIONS = `--require ${rig.write('~/count.cjs', counter(file))}`;
    await rig.init(client);
    const agent = await rig.agent(client).open();
    await agent.prompt();
    const name = await agent.name();
    await watchersReady(rig);
    await agent.prompt([read('README.md')]);

    const counts = [starts()];
    const count = async () => {
      await rig.payloadsTaken();
      counts.push(starts());
    };
    const tool = [read('README.md'), count];
    await agent.prompt([count, ...tool, ...tool]);
    await count();
    const [prompt, first, second, end] = counts.slice(1).map((total, i) => total - counts[i]);
    await annotate(`Node started ${prompt} times at the prompt, and ${end} at the end of the turn`);
    expect([first, second]).toEqual([0, 0]);

    await agent.prompt([count, () => rig.send(`--to ${name}`, 'the build is green').then(() => {}), ...tool]);
    expect(agent.told('the build is green')).toHaveLength(1);
    expect(counts.at(-1) - counts.at(-2)).toBe(1);
  });
});
