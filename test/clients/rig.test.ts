// The clients without attend. If a new version fails here, the fault is in the rig.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { bareRig, CLIENTS, edit, read, shell, write } from './rig/index.ts';

describe.each(CLIENTS)('%s without attend', (client) => {
  it('plays a script for each prompt with its own tools, in a worktree', async () => {
    const rig = await bareRig();
    const cwd = rig.worktree('cart');
    const agent = await rig.agent(client, { cwd, unrestricted: true }).open();

    const [, afterReading] = await agent.prompt([read('README.md'), edit('README.md', 'hello', 'goodbye')]);
    await agent.prompt([write('notes.txt', 'one\ntwo\n'), shell('git add . && git commit -qm second')]);

    expect(afterReading.news).toContain('hello');
    expect(readFileSync(join(cwd, 'README.md'), 'utf8')).toBe('goodbye\n');
    expect(rig.sh('git show cart:notes.txt')).toBe('one\ntwo\n');
  });

  it('does not let the agent send mail unasked', async () => {
    const rig = await bareRig();
    rig.attend('attention --agent api');
    const requests = await rig.agent(client).run([shell('attend send --to api hello')]);
    expect(requests).toHaveLength(2);
    expect(rig.json('attention --agent api').items).toEqual([]);
  });
});
