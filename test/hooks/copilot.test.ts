import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { copilotSession } from '../support/copilot.ts';
import { countNodeStarts, query, sandbox, shortPathOpen, until } from '../support/index.ts';

function installed() {
  const box = sandbox();
  box.write('~/.copilot/settings.json', '// mine\r\n{}');
  box.attend('init copilot');
  return box;
}

const send = (box, text) => box.attend(`send --agent api --to web ${text}`);
const row = (box) => box.json('top').agents.find(({ name }) => name === 'web');

it('uses up no mail at a prompt, nor in a subagent, and gives it once at the next hook', async () => {
  const box = installed();
  const session = copilotSession(box);
  expect((await session.begin('web')).additionalContext).toContain('You are shop-');
  expect(send(box, 'first').out).toContain('cannot be woken');
  expect(await session.prompt()).toBeUndefined();
  expect(await session.tool({ sessionId: 'inner', parentAgentId: 'outer' })).toBeUndefined();
  expect(await session.name(randomUUID())).toBe('web');
  expect((await session.tool()).additionalContext).toContain('first');
  send(box, 'second');
  expect(await session.hook('agentStop')).toEqual({ decision: 'block', reason: expect.stringContaining('second') });
  expect(await session.hook('agentStop')).toBeUndefined();
  expect(query(box, 'SELECT session_id FROM sessions')).toEqual([{ session_id: session.id }]);
});

it('starts no Node when there is nothing to say or to approve', async () => {
  const box = installed();
  const starts = countNodeStarts(box);
  const session = copilotSession(box);
  await session.begin('web');
  const asking = (command) => session.hook('permissionRequest', { toolName: 'bash', toolInput: { command } });
  const edit = { toolName: 'edit', toolArgs: { path: join(box.repo, 'README.md') } };
  await shortPathOpen(box, session, 'copilot');
  const before = starts();
  await session.prompt();
  await until(() => row(box).status === 'working');
  expect([await asking('npm test'), await session.hook('preToolUse', edit)]).toEqual([undefined, undefined]);
  await shortPathOpen(box, session, 'copilot');
  await session.tool(edit);
  await until(() => row(box).files.includes('README.md'));
  expect(starts()).toBe(before);
  expect([await asking('attend peers'), await asking('attend peers; id')]).toEqual([{ behavior: 'allow' }, undefined]);
});

it('stays the same agent after /clear, and is another beside an open session', async () => {
  const box = installed();
  const session = copilotSession(box);
  await session.begin('web');
  await session.hook('sessionEnd', { reason: 'user_exit' });
  session.record('session.shutdown');
  session.id = randomUUID();
  await session.begin();
  expect(await session.name()).toBe('web');
  session.id = randomUUID();
  await session.begin();
  expect(await session.name()).not.toBe('web');
});

it('counts a wake once, delivers at its end, and cancels one with nothing behind it', async () => {
  const box = installed();
  const session = copilotSession(box);
  await session.begin('web');
  async function ring(text) {
    const payload = JSON.stringify({ sessionId: session.id, cwd: box.repo });
    await shortPathOpen(box, session, 'copilot');
    const waiter = session.exec(`echo '${payload}' | ATTEND_HOOK_EVENT=agentStop ${box.launcher} hook copilot --wait`);
    send(box, text);
    expect((await waiter).code).toBe(2);
  }
  await ring('first');
  expect((await session.prompt('attend: news has arrived')).additionalContext).not.toContain('first');
  expect((await session.hook('agentStop')).reason).toContain('first');
  await session.hook('agentStop');
  expect(JSON.parse(query(box, 'SELECT wakes FROM sessions')[0].wakes)).toHaveLength(1);
  await ring('second');
  await session.exec('attend attention');
  expect(await session.prompt('attend: news has arrived')).toMatchObject({ decision: 'block' });
});

it('reads the context from the transcript, without subagents, and after compaction', async () => {
  const box = installed();
  const session = copilotSession(box);
  await session.begin('web');
  const usage = (inputTokens) => ({ usage: { inputTokens, maxPromptTokens: 100_000 } });
  session.record('session.usage_record', usage(40_000));
  session.record('session.usage_record', usage(1000), { agentId: 'inner' });
  expect(box.json('status --agent web').context).toMatchObject({ tokens: 40_000, window: 80_000 });
  session.record('session.compaction_complete', { success: true, postCompactionTokens: 8000 });
  expect(box.json('status --agent web').context).toMatchObject({ tokens: 8000, window: 80_000 });
});

it('never turns --experimental on, is checked by doctor, and is removed without a trace', () => {
  const box = installed();
  const details = () => box.attend('doctor').out;
  expect(details()).toContain('its --experimental is off');
  expect(box.attend('init copilot --remove').code).toBe(0);
  expect(box.sh('ls -A ~/.copilot')).toBe('settings.json\n');
  expect(readFileSync(join(box.home, '.copilot/settings.json'), 'utf8')).toBe('// mine\r\n{}');
  expect(details()).toContain('attend init copilot');

  box.attend('init copilot --project');
  expect(existsSync(join(box.repo, '.github/hooks/attend.json'))).toBe(true);
  box.write('~/.copilot/settings.json', '{"experimental": true}');
  expect(details()).toContain('not woken without the extension');
  box.write('~/.copilot/settings.json', '{"disableAllHooks": true}');
  expect(details()).toContain('all hooks are off');
  box.attend('init copilot --project --remove');
  expect(existsSync(join(box.repo, '.github'))).toBe(false);
});
