import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { occurrences, rigWith, shell, until } from './rig/index.ts';

it.each(['claude', 'codex'])("%s shows a wake's cause to the user, and not to the model", async (client) => {
  const rig = await rigWith(client);
  const agent = await rig.agent(client).open();
  await agent.prompt();
  await rig.send(`--to ${await agent.name()}`, 'the build is green');
  await agent.terminal.shows('attend: woken by api: the build is green');
  await agent.hears('the build is green');
  await agent.idle();
  const [{ text }] = await agent.prompt();
  expect(text).not.toContain('woken by');
  expect(occurrences(text, 'the build is green')).toBe(1);
});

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
