import { describe, expect, it } from 'vitest';
import { bareRig, CLIENTS, read, rigWith } from './rig/index.ts';

const WITHIN_SECONDS = { timeout: 15_000, interval: 100 };
const TERMINAL = /^(tmux|sleep infinity|bash -mc)/;

const leftovers = (rig) => rig.processes().filter(({ command }) => !TERMINAL.test(command));

describe('claude -p', () => {
  it('exits as promptly as without attend, and leaves nothing running', async ({ annotate }) => {
    const rigs = { bare: await bareRig(), hooked: await rigWith('claude') };
    // The best of several alternating runs, since a busy machine only ever adds time.
    const best = { bare: Infinity, hooked: Infinity };
    for (let round = 0; round < 5; round++) {
      for (const [kind, rig] of Object.entries(rigs)) {
        const [first, last] = await rig.agent('claude').run([read('README.md')]);
        best[kind] = Math.min(best[kind], Date.now() - last.at);
        expect(first.text.includes('attend links you')).toBe(kind === 'hooked');
      }
    }
    await annotate(`from the last answer to the exit: ${best.hooked} ms, and ${best.bare} ms without attend`);
    expect(best.hooked - best.bare).toBeLessThan(500);
    await expect.poll(() => leftovers(rigs.hooked), WITHIN_SECONDS).toEqual([]);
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
    await expect.poll(() => leftovers(rig).some(({ command }) => command.includes('attend.cjs'))).toBe(true);
    for (const { pid } of rig.processes().filter(isClient)) process.kill(pid, 'SIGKILL');

    await expect.poll(() => leftovers(rig), WITHIN_SECONDS).toEqual([]);
    expect(rig.json('peers').peers).toEqual([]);
    expect(rig.attend(`send --to ${name} hello`).out).toContain('offline');
  });
});
