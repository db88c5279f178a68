import { describe, expect, it } from 'vitest';
import { query } from '../support/watchers.ts';
import { CLIENTS, rigWith } from './rig/index.ts';

const RESUME = { claude: ['-c', '-p'], codex: ['exec', 'resume', '--last'], gemini: ['--resume', 'latest', '-p'] };

describe.each(CLIENTS)('%s, headless,', (client) => {
  it("keeps its answer, and leaves the project's mail and an open session alone", async () => {
    const rig = await rigWith(client);
    await rig.send('--to .', 'the schema is merged');
    const job = rig.agent(client);
    await job.run([async () => void (await rig.send(`--to ${await job.name()}`, 'too late'))]);
    expect(job.requests).toHaveLength(1);
    expect(job.requests[0].text).toContain('the schema is merged');

    const agent = await rig.agent(client).open();
    expect((await agent.prompt())[0].text).toContain('the schema is merged');
    const name = await agent.name();
    const open = () => query(rig, 'SELECT agent_id, session_id, process FROM sessions WHERE ended_at IS NULL');
    const before = open();
    const resumed = rig.spawn(client, [...RESUME[client], 'sum it up'], { stdio: ['ignore', 'pipe', 'pipe'] });
    // Codex itself refuses to resume a session that is open.
    expect(await resumed.exited).toBe(client === 'codex' ? 1 : 0);
    expect(open()).toEqual(before);
    await rig.send(`--to ${name} --fyi`, 'still there?');
    expect((await agent.prompt())[0].news).toContain('still there?');
  });
});
