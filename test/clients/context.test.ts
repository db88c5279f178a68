import { describe, expect, it } from 'vitest';
import { NO_COOLDOWNS } from '../support/sandbox.ts';
import { occurrences, read, rigWith, until } from './rig/index.ts';

const WARNING = 'context at 85%';

describe('Claude Code at 340k tokens on a 1M model', () => {
  it('is told of 85% once, and once more after compaction', async () => {
    const rig = await rigWith('claude');
    // So that only the sensor itself can be what keeps it from repeating.
    rig.config(NO_COOLDOWNS);
    const agent = await rig.agent('claude').open();
    const noticed = () => occurrences(rig.attend('log --all').out, WARNING);

    async function fillContext() {
      const before = noticed();
      agent.tokens = 340_000;
      await agent.prompt();
      await until(() => noticed() > before);
      for (let turn = 0; turn < 3; turn++) await agent.prompt([read('README.md')]);
    }

    await fillContext();
    expect(occurrences(agent.requests.at(-1).text, WARNING)).toBe(1);
    expect(agent.told('context at ')).toHaveLength(1);

    agent.tokens = 20_000;
    await agent.terminal.enter('/compact');
    await agent.terminal.shows('Compacted');
    await agent.prompt();
    expect(agent.told('context at ')).toHaveLength(1);

    await fillContext();
    expect(agent.told(WARNING)).toHaveLength(2);
  });
});
