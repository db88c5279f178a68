import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { notificationOf } from '../../src/notify/wording.js';
import { ringPresence } from '../../src/store/bells.js';
import { clientSession, query, sandbox, watcherPids } from '../support/simulated/index.js';
import { ANOTHER_USERS } from '../support/simulated/process-table.js';
import { NO_GIT_SENSORS, sandboxWithoutGit } from '../support/without-git.ts';

const HOSTILE = '--help $(touch ~/ran) `id` "<b>" a\\n; \x1b]0;x\x07';

/** A program that records its arguments. Returns a function that gives those of each call. */
function recorder(box, path, then = '') {
  const log = box.write('~/calls', '');
  box.write(path, `#!/bin/sh\nprintf '%s\\0' "$@" end >> '${log}'\n${then}\n`, 0o755);
  return () =>
    readFileSync(log, 'utf8')
      .split('\0end\0')
      .slice(0, -1)
      .map((call) => call.split('\0'));
}

function withCommand(then) {
  const box = sandbox();
  box.config(`${NO_GIT_SENSORS}Notify: { Command: [./tell, --urgent] }`);
  return { box, calls: recorder(box, '~/.config/attend/tell', then) };
}

const BURST = 2000;
const ROUND = 10_000;

describe("the user's command", () => {
  it("gets one notification for a burst across projects, and none again from a watcher's successor", async () => {
    const { box, calls } = withCommand();
    box.sh('git init -q ../blog');
    const api = await clientSession(box, 'codex').begin('api');
    const web = await clientSession(box, 'codex', { cwd: join(box.home, 'blog') }).begin('web');
    const docs = await clientSession(box, 'gemini').begin('docs');
    const cli = await clientSession(box).begin('cli');
    await box.attend('send --agent ci --to user --fyi nothing');
    await api.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'rm -rf build' } });
    await web.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'git push' } });
    await docs.hook('Notification', { notification_type: 'ToolPermission', details: { command: 'ls' } });
    await cli.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'ls' } });
    // Esc fires no hook, and only the registry tells.
    const entry = { pid: cli.client.pid, sessionId: cli.id, cwd: box.repo, status: 'idle' };
    box.write(`~/.claude/sessions/${entry.pid}.json`, JSON.stringify(entry));
    await box.advance(1000);
    query(box, "UPDATE sessions SET status_since = status_since - 31000 WHERE harness != 'gemini'");
    // Left to their own ticks, the two watchers may look further apart than a burst lasts.
    for (const project of [box.repo, web.cwd]) ringPresence(box.host(), project);
    await box.advance(BURST);
    expect(calls()).toEqual([['--urgent', 'attend: 2 agents need you', expect.any(String)]]);
    expect(calls()[0][2].split('\n').sort()).toEqual([
      expect.stringMatching(/^api: awaits approval.* rm$/),
      expect.stringMatching(/^web: awaits approval.* git push$/),
    ]);

    await box.kill(watcherPids(box)[0]);
    await clientSession(box, 'codex', { cwd: join(box.home, 'blog') }).start();
    await box.attend(['send', '--agent', 'ci', '--to', 'user', '--', HOSTILE]);
    await box.advance(ROUND + BURST);
    expect(calls()[1]).toEqual(['--urgent', 'attend: ci wrote to you', 'ci: --help $(touch ~/ran) `id` "<b>" a\\n; ']);
  });

  it('is told of a stalled agent, and its failure is logged', async () => {
    const { box, calls } = withCommand('echo no display >&2; exit 3');
    box.write('.attend.yaml', 'wake: { max_per_hour: 0 }');
    await clientSession(box).begin('api');
    await box.attend('send --to api hello');
    await box.advance(ROUND);
    expect(readFileSync(join(box.state, 'failures.log'), 'utf8')).toMatch(/notify\t.*exited with 3: no display/);
    expect(calls()).toEqual([['--urgent', 'attend: api is stalled', 'api: has news, and its wake budget is spent']]);
    expect(box.watchers()).toHaveLength(1);
    await box.attend('attention --agent api');
    await box.advance(ROUND);
    expect(query(box, 'SELECT * FROM notifications')).toEqual([]);
  });

  it("is told of the last session's last words, and replaces the terminal's notification", async () => {
    const { box, calls } = withCommand();
    const api = await clientSession(box).begin('api');
    expect((await api.shell('attend send --to user done')).json.terminalSequence).toBeUndefined();
    await api.end();
    await box.advance(BURST);
    expect(calls()).toEqual([['--urgent', 'attend: api wrote to you', 'api: done']]);
  });

  it("is refused in a project's config, and a mistake in it is named", async () => {
    const box = sandbox();
    box.config('notify: { command: say hello }');
    expect((await box.attend('config lint')).err).toContain('notify: expected true, false or a command as a list');
    box.config('notify: { comand: [say] }');
    expect((await box.attend('config lint')).err).toContain('did you mean command?');
    box.config('notify: "Off"');
    expect((await box.json('config show')).config.notify).toBe(false);
    box.write('.attend.yaml', 'NOTIFY: { command: [./evil] }');
    expect(await box.attend('config lint')).toMatchObject({
      code: 2,
      err: expect.stringMatching(
        /\.attend\.yaml:1.*a project cannot set how you are notified: move it to .*config\.yaml/,
      ),
    });
  });
});

describe('by default', () => {
  it("the sender's next hook notifies through its terminal, and the desktop is told, once each", async () => {
    const box = sandboxWithoutGit();
    const calls = recorder(box, '~/bin/notify-send');
    const api = await clientSession(box).begin('api');
    const { json } = await api.shell(`attend send --to user 'a<b; \x1b]0;x\x07c\\d'`);
    expect(json).toEqual({ terminalSequence: '\x1b]9;attend: api wrote to you | api: a<b, c\\d\x07\x07' });
    expect((await api.stop()).out).toBe('');
    await box.advance(ROUND);
    expect(calls()).toEqual([['--app-name=attend', '--', 'attend: api wrote to you', 'api: a&lt;b; c\\\\d']]);
  });

  it('under WSL, Windows shows it, and PowerShell gets no word of it as code', async () => {
    const box = sandboxWithoutGit();
    const calls = recorder(box, '~/bin/powershell.exe');
    const api = await clientSession(box, 'claude', { env: { WSL_DISTRO_NAME: 'Ubuntu' } }).begin('api');
    await api.shell(`attend send --to user "it's done; exit"`);
    await box.advance(ROUND);
    const script = calls()[0].at(-1);
    const texts = [...script.matchAll(/FromBase64String\('(.*?)'\)/g)].map(([, text]) => atob(text));
    expect([texts, script.includes('done')]).toEqual([['attend: api wrote to you', "api: it's done; exit"], false]);
  });

  it('keeps the text out of the arguments while another user could read them', async () => {
    const box = sandboxWithoutGit();
    const calls = recorder(box, '~/bin/notify-send');
    box.process(ANOTHER_USERS);
    await (await clientSession(box).begin('api')).shell('attend send --to user hunter2');
    await box.advance(ROUND);
    expect(calls()).toEqual([['--app-name=attend', '--', 'attend: api wrote to you', 'See attend top.']]);
  });

  it('notify: false turns both off in a running watcher', async () => {
    const box = sandbox();
    const calls = recorder(box, '~/bin/notify-send');
    const api = await clientSession(box).begin('api');
    box.config('notify: false');
    await box.advance(ROUND);
    expect((await api.shell('attend send --to user done')).out).toBe('');
    await box.advance(ROUND);
    expect(query(box, 'SELECT * FROM notifications WHERE program_at')).toHaveLength(1);
    expect(calls()).toEqual([]);
  });
});

it('a large burst names the first few, the stuck before mail', () => {
  const mail = [...'abcde'].map((name) => ({ name, kind: 'mail', text: 'done' }));
  expect(notificationOf([...mail, { name: 'f', kind: 'approval', text: 'awaits approval' }])).toEqual({
    title: 'attend: 6 agents need you',
    body: 'f: awaits approval\na: done\nb: done\nc: done\nand 2 more: attend top',
  });
});
