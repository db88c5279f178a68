import { appendFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { CLIENTS, hookVariables, variablesToStore } from '../../src/clients/index.js';
import { clientSession, copilotSession, sandbox } from '../support/simulated/index.ts';
import { sandboxWithoutGit } from '../support/without-git.ts';

const statusIn = async (box) => (await box.json('top')).agents.find(({ name }) => name === 'web').status;

describe("Claude Code's registry", () => {
  async function idleSession() {
    const box = sandboxWithoutGit();
    const web = await clientSession(box, 'claude', { env: { CLAUDE_CODE_SESSION_ATTENDED: '1' } }).begin('web');
    async function register(status) {
      await box.advance(10);
      const entry = { pid: web.client.pid, sessionId: web.id, cwd: box.repo, status, statusUpdatedAt: box.now() };
      box.write(`~/.claude/sessions/${entry.pid}.json`, JSON.stringify(entry));
    }
    async function armWaiter() {
      const waiter = web.spawnHook('prompt', {}, '--wait');
      await box.settle();
      return waiter;
    }
    async function send() {
      await box.attend('send --agent api --to web hello');
      await box.settle();
    }
    await register('idle');
    return { box, web, register, armWaiter, send };
  }

  it.each(['go on', '<task-notification>done'])('wakes nobody while it lags behind the prompt %j', async (prompt) => {
    const { box, web, armWaiter, send } = await idleSession();
    await web.prompt(prompt);
    const waiter = await armWaiter();
    await send();
    expect(await statusIn(box)).toBe('working');
    expect(waiter.isAlive).toBe(true);
    expect((await web.tools()).text).toContain('hello');
  });

  it('holds a wake only until it has followed a stop', async () => {
    const { box, web, register, armWaiter, send } = await idleSession();
    await web.prompt();
    await register('busy');
    await web.stop();
    const waiter = await armWaiter();
    await send();
    expect(waiter.isAlive).toBe(true);
    await register('idle');
    await box.advance(2000);
    expect(waiter.code).toBe(2);
  });

  it('tells of Esc, which fires no hook, though a subagent works on', async () => {
    const { web, register, armWaiter, send } = await idleSession();
    await web.prompt();
    const waiter = await armWaiter();
    await register('idle');
    await web.tools({ agent_id: 'helper' });
    await send();
    expect(waiter.code).toBe(2);
  });

  it('yields to a later prompt for permission, and has the last word on a stop', async () => {
    const { box, web, register } = await idleSession();
    await web.prompt();
    await register('busy');
    await web.hook('PermissionRequest', { tool_name: 'Edit' });
    expect(await statusIn(box)).toBe('permission');
    await register('busy');
    expect(await statusIn(box)).toBe('working');
    await web.stop();
    expect(await statusIn(box)).toBe('working');
    await register('idle');
    expect(await statusIn(box)).toBe('idle');
  });

  it('is right if it never follows, as when another hook has blocked the prompt', async () => {
    const { box, web } = await idleSession();
    await web.prompt();
    await box.advance(10_000);
    expect(await statusIn(box)).toBe('idle');
  });
});

describe('the end of a turn in a transcript', () => {
  it.each([
    ['codex', { payload: { type: 'turn_aborted' } }, 'PermissionRequest'],
    ['gemini', { type: 'info', content: 'Request cancelled.' }, 'Notification'],
  ])("of %s outlasts the cancelled call's hook, and no prompt", async (client, ending, permissionEvent) => {
    const box = sandboxWithoutGit();
    const web = await clientSession(box, client).begin('web');
    await web.prompt();
    await box.advance(10);
    appendFileSync(web.transcript, `${JSON.stringify({ ...ending, timestamp: new Date(box.now()) })}\n`);
    await web.tools();
    expect(await statusIn(box)).toBe('idle');
    await web.hook(permissionEvent, { notification_type: 'ToolPermission' });
    expect(await statusIn(box)).toBe('permission');
    await web.prompt();
    expect(await statusIn(box)).toBe('working');
  });
});

it("takes Copilot's answer to one prompt for permission for no answer to the next", async () => {
  const box = sandboxWithoutGit();
  await box.attend('init copilot');
  const web = copilotSession(box);
  const ask = () =>
    web.hook('notification', {
      hook_event_name: 'Notification',
      notification_type: 'permission_prompt',
      message: 'Edit file: a',
    });
  await web.begin('web');
  await web.prompt();
  await ask();
  await box.advance(10);
  web.record('permission.completed', { requestId: 'a' });
  expect(await statusIn(box)).toBe('working');
  await ask();
  expect(await statusIn(box)).toBe('permission');
});

it.each(CLIENTS)('$name declares every variable that it reads in a hook', (client) => {
  const used = new Set();
  const env = new Proxy(
    {},
    {
      get(_, name) {
        if (name !== 'toJSON') used.add(name);
      },
    },
  );
  const host = { ...sandbox().host(), env };
  const ids = client.name === 'copilot' ? { sessionId: 's' } : { session_id: 's', cwd: '/' };
  if (client.name === 'cursor') ids.conversation_id = 's';
  for (const event of Object.keys(client.eventKinds)) client.read(host, { ...ids, hook_event_name: event, event });
  client.preapprove?.(host, {
    hookName: 'permissionRequest',
    toolName: 'bash',
    toolInput: { command: 'attend peers' },
  });
  client.marks(host);
  client.isHeadless?.(host, host.parentPid);
  client.waking?.mayWait?.(host);
  variablesToStore(host, client);
  expect(hookVariables(client)).toEqual(expect.arrayContaining([...used]));
});
