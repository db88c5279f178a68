import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { bareRig, CLIENTS, read } from './rig/index.ts';
import { openTerminal } from './rig/terminal.ts';

describe.each(CLIENTS)('%s', (client) => {
  it('with ATTEND_OFF=1 works, and is told nothing', async () => {
    const rig = await bareRig();
    await rig.init(client);
    const agent = rig.agent(client);
    // Codex's shared daemon would run the hooks with its own environment.
    const flags = client === 'codex' ? ['--no-daemon'] : [];
    agent.terminal = openTerminal(rig, ['env', 'ATTEND_OFF=1', client, ...flags], rig.repo);
    await agent.idle();
    await agent.prompt([read('README.md')]);
    expect(agent.told('[attend').length).toBe(0);
    expect(rig.json('peers').peers.filter(({ reachable }) => reachable)).toEqual([]);
  });
});

it('claude shows a mute and its mail in the status line, and is woken by unmute', async () => {
  const rig = await bareRig();
  await rig.init('claude');
  const file = join(rig.home, '.claude/settings.json');
  const statusLine = { type: 'command', command: 'attend statusline', refreshInterval: 1 };
  rig.write(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), statusLine }));
  const agent = await rig.agent('claude').open();
  await agent.prompt();
  const name = await agent.name();
  rig.attend(`mute --agent ${name}`);
  await rig.send(`--to ${name}`, 'the build is green');
  await agent.terminal.shows(`${name} · muted for 30m · 1 unread`);
  expect(agent.told('the build is green')).toEqual([]);
  rig.attend(`unmute --agent ${name}`);
  await agent.hears('the build is green');
});
