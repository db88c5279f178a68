import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { rigWith, shell, until } from './rig/index.ts';

it('Claude Code passes a notification on to its terminal', async () => {
  const rig = await rigWith('claude');
  const agent = await rig.agent('claude').open();
  await agent.prompt();
  const [name, written] = [await agent.name(), rig.write('~/written', '')];
  rig.sh(`tmux -S ~/tmux pipe-pane 'cat >> ${written}'`);
  const requests = await agent.prompt([shell('attend send --to user "review 完了, please"')]);
  const output = () => readFileSync(written, 'utf8');
  await until(() => output().includes(`]9;attend: ${name} wrote to you | ${name}: review 完了, please\x07`), output);
  expect(requests.at(-1).text).not.toContain('wrote to you');
});
