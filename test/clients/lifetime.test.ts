import { describe, expect, it } from 'vitest';
import { CLIENTS, read, rigWith, until } from './rig/index.ts';

const EVENTUALLY = { timeout: 30_000, interval: 100 };
const TERMINAL = /^(tmux|sleep infinity|bash -mc)/;

const leftovers = (rig) => rig.processes().filter(({ command }) => !TERMINAL.test(command));

describe('claude -p', () => {
  // A waiter that held the run would hold it for a week.
  it('exits, and leaves nothing running', async ({ annotate }) => {
    const rig = await rigWith('claude');
    const [first, last] = await rig.agent('claude').run([read('README.md')]);
    await annotate(`from the last answer to the exit: ${Date.now() - last.at} ms`);
    expect(first.text).toContain('attend links you');
    await expect.poll(() => leftovers(rig), EVENTUALLY).toEqual([]);
  });
});

describe.each(CLIENTS)('%s, killed with SIGKILL', (client) => {
  it('leaves no attend process, and shows as offline', async () => {
    const rig = await rigWith(client);
    const agent = await rig.agent(client).open();
    await agent.prompt();
    const name = await agent.name();

    // Gemini CLI is two processes. Codex is three, with the daemon in which the session lives.
    const isClient = ({ command }) => new RegExp(`^(\\S*node (-\\S+ )*)?(\\S*/)?${client}( |$)`).test(command);
    const runs = (part) => until(() => leftovers(rig).some(({ command }) => command.includes(part)));
    await runs('attend.cjs watcher');
    if (client === 'claude') await runs('attend hook claude --wait');
    for (const { pid } of rig.processes().filter(isClient)) process.kill(pid, 'SIGKILL');

    await expect.poll(() => leftovers(rig), EVENTUALLY).toEqual([]);
    expect(rig.json('peers').peers).toEqual([]);
    expect(rig.attend(`send --to ${name} hello`).out).toContain('offline');
  });
});
