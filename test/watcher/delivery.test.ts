import { describe, expect, it } from 'vitest';
import { claudeCall, clientSession, NO_COOLDOWNS, query, sandbox, until, watchersReady } from '../support/index.js';

const queued = (box, sensor) => query(box, 'SELECT text FROM notices WHERE sensor = ?', sensor);

describe('a branch switch', () => {
  async function midTurn() {
    const box = sandbox();
    box.config(NO_COOLDOWNS);
    const session = await clientSession(box).begin('api');
    await watchersReady(box);
    await session.prompt();
    box.sh('git switch -qc x');
    await until(() => queued(box, 'git').length);
    return { box, session };
  }
  const read = claudeCall('Read', { file_path: 'README.md' });

  it('in the middle of a turn is in the very next hook', async () => {
    const { session } = await midTurn();
    expect((await session.tools(read)).text).toContain('main → x');
  });

  it("of the agent's own is not told to it, though a subagent's hook came in between", async () => {
    const { box, session } = await midTurn();
    await session.tools({ ...read, agent_id: 'a1', agent_type: 'Explore' });
    await session.tools(claudeCall('Bash', { command: 'git switch -qc x && make' }));
    await expect.poll(() => query(box, "SELECT fate FROM journal WHERE sensor = 'git'")).toEqual([{ fate: 'own' }]);
    await session.prompt();
    expect(session.heard).not.toContain('main → x');
  });
});

it('a conflict is announced in spite of a damaged worktree, and not to an agent that idled until it had gone', async () => {
  const box = sandbox();
  box.config(NO_COOLDOWNS);
  const [web, api, bad] = [box.repo, box.worktree('api'), box.worktree('bad')].map((cwd) =>
    clientSession(box, 'claude', { cwd }),
  );
  for (const session of [web, api, bad]) await session.start();
  await watchersReady(box);
  box.write('.git/worktrees/bad/index', 'rubbish');
  await web.shell('echo hi > README.md');
  await web.stop();
  await api.shell('echo howdy > README.md');
  await expect.poll(() => api.tools().then(() => api.heard)).toContain('conflict ahead');
  const warnings = () => queued(box, 'overlap').filter(({ text }) => text.includes('conflict ahead'));
  await until(() => warnings().length === 1);

  await api.shell('git checkout -q README.md');
  await until(() => warnings().length === 0);
  await web.prompt();
  expect(web.heard).not.toContain('conflict ahead');
});

it("a mistake in the project's config leaves the user's in force", async () => {
  const box = sandbox();
  box.config('wake: { max_per_hour: 0 }');
  box.write('.attend.yaml', 'sensors: { git: { interval: often } }');
  const session = await clientSession(box).begin('api');
  await watchersReady(box);
  await session.prompt();
  box.attend('send --to api hello');
  expect((await session.stop()).json.decision).toBeUndefined();
  expect((await session.prompt()).text).toContain('hello');
});
