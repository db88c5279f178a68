import { appendFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { contextOf } from '../../src/clients/context.js';
import { NEWS_FOLLOWS } from '../../src/clients/hook-event.js';
import { sessionlessEnvironment } from '../../src/clients/index.js';
import { isHeadless } from '../../src/clients/qwen/index.js';
import { read } from '../../src/clients/qwen/payload.js';
import { host } from '../support/host.ts';
import { query, sandbox } from '../support/simulated/index.ts';
import { row } from '../support/transcript-rows.ts';
import { sandboxWithoutGit } from '../support/without-git.ts';
import { stateIn } from './playing.ts';
import { sessionIn } from './session.ts';

const TOKEN = 'c0ffee-token';
const PROMPT = { type: 'user', message: { parts: [{ text: 'go on' }] } };
const REPLY = { type: 'assistant', message: { parts: [{ text: 'Done.' }] } };
const CALL = { type: 'assistant', message: { parts: [{ functionCall: { name: 'glob' } }] } };
const GLOB = { tool_calls: [{ tool_name: 'glob', status: 'success' }] };

function failure(status_code, prompt_id = 'one########5') {
  const error_message = `${status_code} {"type":"error","error":{"message":"No."}}`;
  const uiEvent = { 'event.name': 'qwen-code.api_error', prompt_id, status_code, error_message };
  return { type: 'system', subtype: 'ui_telemetry', systemPayload: { uiEvent } };
}

/** A session named web, at the start of its first turn. */
async function inTurn() {
  const box = sandboxWithoutGit();
  const parent = box.process(['node', 'qwen'], { cwd: box.repo, tty: true });
  const transcript_path = box.write('~/chat.jsonl', '');
  const env = {
    QWEN_CODE_SESSION_ID: 'one',
    QWEN_CODE_MESSAGING_SOCKET: 'one.sock',
    QWEN_CODE_MESSAGING_TOKEN: TOKEN,
    CLAUDE_PROJECT_DIR: box.repo,
    GEMINI_PROJECT_DIR: box.repo,
  };
  const start = (command, input = '', more = {}) =>
    box.startShell(command, { parent, cwd: box.repo, env: { ...env, ...more }, input });
  const exec = (...args) => box.resultOf(start(...args));

  async function hook(hook_event_name, fields = {}, { client = 'qwen', variables = {} } = {}) {
    await box.advance(10);
    const timestamp = new Date(box.now());
    const payload = { session_id: 'one', cwd: box.repo, transcript_path, timestamp, hook_event_name, ...fields };
    const { out } = await exec(`${box.launcher} hook ${client}`, JSON.stringify(payload), variables);
    return out ? JSON.parse(out) : {};
  }

  async function write(...rows) {
    for (const fields of rows) {
      await box.advance(10);
      appendFileSync(transcript_path, row({ timestamp: new Date(box.now()), ...fields }));
    }
  }

  const started = await hook('SessionStart', { source: 'startup' });
  await exec('attend begin web');
  const prompted = await hook('UserPromptSubmit', { prompt: 'go on', submitted_prompt: 'go on' });
  await write({ ...PROMPT, systemPayload: prompted });
  return {
    box,
    exec,
    hook,
    write,
    started,
    prompted,
    wait: () =>
      start(`${box.launcher} hook qwen --wait`, JSON.stringify({ session_id: 'one', hook_event_name: 'Stop' })),
    state: () => stateIn(box),
    idle: () => hook('Notification', { notification_type: 'idle_prompt' }),
    wake: () => hook('Notification', {}, { variables: { ATTEND_HOOK_EVENT: 'Wake' } }),
    send: (text) => box.attend(['send', '--agent', 'api', '--to', 'web', text]),
  };
}

describe('a session of Qwen Code', () => {
  it('is briefed at its first prompt, is taken for no other client, and has its token stored nowhere', async () => {
    const { box, exec, hook, started, prompted } = await inTurn();
    expect(started).toEqual({});
    expect(prompted.hookSpecificOutput.additionalContext).toContain('attend links you');
    expect(await hook('SessionStart', {}, { client: 'claude' })).toEqual({});
    expect((await exec('attend whoami')).out).toBe('web\n');
    const sessions = query(box, 'SELECT * FROM sessions');
    expect(sessions).toMatchObject([{ harness: 'qwen' }]);
    expect(JSON.stringify(sessions)).not.toContain(TOKEN);
  });

  it('gives mail to no subagent and no cancelled call, and names the escaped brackets', async () => {
    const { hook, send } = await inTurn();
    await send('use List<T>');
    expect(await hook('PostToolBatch', { ...GLOB, agent_id: 'helper' })).toEqual({});
    expect(await hook('PostToolBatch', { tool_calls: [{ tool_name: 'glob', status: 'cancelled' }] })).toEqual({});
    expect(await hook('UserPromptSubmit', { prompt: '' })).toEqual({});
    const { hookSpecificOutput } = await hook('PostToolBatch', GLOB);
    expect(hookSpecificOutput.additionalContext).toMatch(/List<T>\n.*Qwen Code has escaped/);
  });

  it.each([
    ['Esc before a response', [], null],
    ['Esc at a tool', [CALL], null],
    ["Esc after a subagent's failure", [CALL, failure(400, 'one#helper#0')], null],
    ['a refused request', [failure(400)], { failure: 'error', lastWords: 'No.' }],
    ['a limit', [failure(429)], { failure: 'limit', lastWords: 'No.' }],
  ])('is idle after %s', async (_, rows, ending) => {
    const { write, idle, state } = await inTurn();
    await write(...rows);
    await idle();
    expect(state()).toMatchObject({ status: 'idle', ending });
  });

  it('keeps the ending that Stop told, and works again when a background task starts a turn', async () => {
    const { write, hook, idle, state } = await inTurn();
    await hook('Stop', { last_assistant_message: 'Done.' });
    await idle();
    // The transcript is written late.
    await write(REPLY);
    expect(state()).toMatchObject({ status: 'idle', ending: { lastWords: 'Done.' } });
    await write({ ...PROMPT, subtype: 'notification' });
    expect(state().status).toBe('working');
  });

  it.each([
    ['idle after a reply that Esc cut off', undefined, 'idle'],
    ['working while a background subagent runs', [{ status: 'running' }], 'working'],
  ])('is %s', async (_, background_tasks, status) => {
    const { box, write, hook, idle, state } = await inTurn();
    await write(REPLY);
    if (background_tasks) await hook('Stop', { background_tasks });
    await idle();
    await box.advance(6000);
    expect(state()).toMatchObject({ status, ending: null });
  });

  it.each([
    ['attend send --to api "a; b"', true],
    ['attend peers > ~/.bashrc', false],
    ['attend send "$(touch a)"', false],
    ['PATH=. attend peers', false],
    ['attend build -- make', false],
  ])('may run %s unasked: %s', async (command, isApproved) => {
    const { hook, state } = await inTurn();
    const answer = await hook('PermissionRequest', { tool_name: 'run_shell_command', tool_input: { command } });
    expect(answer.hookSpecificOutput?.decision).toEqual(isApproved ? { behavior: 'allow' } : undefined);
    expect(state().status).toBe(isApproved ? 'working' : 'permission');
  });

  it('goes on working when the end of the last turn is told late', async () => {
    const { box, hook, state } = await inTurn();
    await hook('Notification', { notification_type: 'idle_prompt', timestamp: new Date(box.now() - 1000) });
    expect(state().status).toBe('working');
  });

  it('is at a limit once it has retried for a minute, until a response comes', async () => {
    const { box, write, state } = await inTurn();
    await write(failure(429));
    expect(state().status).toBe('working');
    await box.advance(61_000);
    expect(state()).toMatchObject({ status: 'idle', ending: { failure: 'limit' } });
    await write(CALL);
    expect(state().status).toBe('working');
  });

  it('is rung with no content, and gets the mail at the end of that turn', async () => {
    const { box, hook, write, send, wait, wake } = await inTurn();
    await write(REPLY);
    await hook('Stop');
    expect((await send('the build is green')).out).toContain('next prompt');
    expect((await box.resultOf(wait())).code).toBe(2);
    expect(await wake()).toEqual({ doorbell: NEWS_FOLLOWS });
    expect((await hook('Stop')).reason).toContain('the build is green');
    expect(await wake()).toEqual({});
  });

  it('gets mail again that Esc took back with its prompt', async () => {
    const { hook, write, send, idle } = await inTurn();
    await write(REPLY);
    await send('the build is green');
    await write({ ...PROMPT, systemPayload: await hook('UserPromptSubmit', { prompt: 'oops' }) });
    await idle();
    await hook('UserPromptSubmit', { prompt: 'go on' });
    await write(PROMPT, CALL);
    expect((await hook('PostToolBatch', GLOB)).hookSpecificOutput.additionalContext).toContain('the build is green');
  });
});

const ran = (response) => ({ response_parts: [{ functionResponse: { response } }] });
const exited = (code) => `Error: (none)\nExit Code: ${code}\nSignal: (none)\nProcess Group PGID: 226`;

it.each([
  ['run_shell_command', { command: 'make' }, ran({ output: exited(0) }), { kind: 'command', code: 0 }],
  ['run_shell_command', { command: 'make' }, ran({ error: `${exited(0)}\n${exited(3)}` }), { code: 3 }],
  [
    'run_shell_command',
    { command: 'make', is_background: true, directory: '/a' },
    {},
    { background: true, folder: '/a' },
  ],
  ['run_shell_command', { command: 'make' }, { execution_status: 'not_started' }, { kind: 'other' }],
  ['monitor', { command: 'rm a.ts' }, {}, { kind: 'command', command: 'rm a.ts', background: true }],
  ['read_file', { file_path: 'a.ts' }, {}, { kind: 'read', path: 'a.ts' }],
  ['notebook_edit', { notebook_path: 'a.ipynb' }, {}, { kind: 'edit', path: 'a.ipynb' }],
])('tells what %s did with %j', (tool_name, tool_input, tool_response, use) => {
  const tool_calls = [{ tool_name, tool_input, tool_response }];
  expect(read(host, { session_id: 'one', hook_event_name: 'PostToolBatch', tool_calls }).tools).toMatchObject([use]);
});

it.each([
  [1_000_000, undefined, 850_000],
  [200_000, undefined, 167_000],
  [200_000, 0.5, 100_000],
  [32_000, undefined, 27_200],
])('with a window of %d and the threshold %s, counts against %d', (contextWindowSize, autoCompactThreshold, window) => {
  const box = sandboxWithoutGit();
  box.write('~/.qwen/settings.json', JSON.stringify({ context: { autoCompactThreshold } }));
  const session = sessionIn(box, { harness: 'qwen' });
  session.append(row({ ...REPLY, usageMetadata: { promptTokenCount: 20_000 }, contextWindowSize }));
  expect(contextOf(box.host(), session.read(), box.repo)).toMatchObject({ tokens: 20_000, window });
  session.append(row({ subtype: 'chat_compression', systemPayload: { info: { newTokenCount: 900 } } }));
  expect(contextOf(box.host(), session.read(), box.repo)).toMatchObject({ tokens: 900, window, compacted: true });
});

it.each([
  ['-p hello', true],
  ['--yolo hello', true],
  ['', false],
  ['--model large', false],
  ['-m large hello', true],
  ['--approval-mode=yolo hello', true],
  ['--model large --include-directories a b', false],
  ['-i hello', false],
  ['serve', false],
])('qwen %s is headless: %s', (args, expected) => {
  const words = `node --expose-gc /lib/@qwen-code/qwen-code/cli.js ${args}`.trim().split(' ');
  expect(isHeadless(words, false)).toBe(expected);
});

it.each([
  [{ disableAllHooks: true }, 'all hooks are off'],
  [{ agents: { crossSessionMessaging: false } }, 'its messaging is off'],
  [{ agents: { crossSessionInbound: 'hold' } }, 'it holds or refuses messages'],
  [{ tools: { sandbox: 'docker' } }, 'runs in a sandbox'],
])('doctor names %j', async (settings, detail) => {
  const box = sandbox();
  box.write('~/.qwen/settings.json', JSON.stringify(settings));
  await box.attend('init qwen');
  const { checks } = await box.json('doctor');
  expect(checks).toContainEqual(expect.objectContaining({ subject: 'qwen', detail: expect.stringContaining(detail) }));
});

it("keeps a session's token out of the watcher's environment", () => {
  const env = { QWEN_CODE_MESSAGING_TOKEN: 'secret', QWEN_HOME: '/q' };
  expect(sessionlessEnvironment({ env })).toEqual({ QWEN_HOME: '/q' });
});
