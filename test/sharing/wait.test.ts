import { describe, expect, it } from 'vitest';
import { clientSession, query, sandbox, until } from '../support/index.js';

async function waiting(box, args) {
  const running = box.start(args);
  await until(() => query(box, 'SELECT 1 FROM waits').length > 0 || running.code !== undefined);
  expect(running.code).toBeUndefined();
  return running;
}

describe('attend wait', () => {
  it('returns at the end of the turn, and not at a permission prompt', async () => {
    const box = sandbox();
    const api = await clientSession(box).begin('api');
    expect(box.json('wait api')).toMatchObject({ name: 'api', status: 'idle' });
    await api.prompt();
    const wait = await waiting(box, 'wait API');
    await api.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'make' } });
    expect(box.attend('wait api 10ms --json')).toMatchObject({ code: 3, out: expect.stringContaining('"timeout"') });
    await api.stop();
    expect([await wait.exited, wait.out]).toEqual([0, 'api has ended its turn.\n']);
    expect(query(box, 'SELECT 1 FROM waits')).toEqual([]);
  });

  it('waits for the turn that mail is about to start, and returns when the client dies', async () => {
    const box = sandbox();
    const api = await clientSession(box).begin('api');
    box.attend('send --to api work');
    const wait = await waiting(box, 'wait api');
    api.client.child.kill('SIGKILL');
    expect([await wait.exited, wait.out]).toEqual([0, 'api has ended its session.\n']);
  });

  it.each([
    ['wait nobody', 'no agent is named'],
    ['wait al --agent al', 'you are al'],
    ['wait user', 'no turns'],
    ['wait al', 'never had a session'],
    ['wait al soon', 'expects a time'],
  ])('refuses %s', (args, cause) => {
    const box = sandbox();
    box.attend('whoami --agent al');
    expect(box.attend(args)).toMatchObject({ code: 2, err: expect.stringContaining(cause) });
  });
});
