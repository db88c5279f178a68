import { closeSync, openSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { waiterPipes } from '../../src/agents/waiters.js';
import { listFolder } from '../../src/system/files.js';
import { macosLane } from '../support/environment.ts';
import { host } from '../support/host.ts';
import {
  armWaiter,
  claudeCall,
  clientSession,
  countNodeStarts,
  hooksServed,
  isRunning,
  killWatcher,
  liftDeadline,
  query,
  sandbox,
  until,
  watcherPids,
  withWatcherPaused,
} from '../support/index.js';

const SILENT = { code: 0, out: '', err: '' };
const WOKEN = { code: 2, out: '', err: 'attend: news has arrived' };
const SECRET = 'words-for-the-model-alone';

const edit = (file_path, content = '') => claudeCall('Write', { file_path, content });
const edits = (box) =>
  query(box, "SELECT subject FROM tool_activity WHERE kind = 'edit' ORDER BY subject").map(({ subject }) => subject);
const openCalls = (box) =>
  readdirSync(join(box.home, '.local/share/attend/run/calls')).filter((name) => !name.includes('.'));

async function served(shell, client = 'claude') {
  const box = sandbox();
  const starts = countNodeStarts(box, shell);
  const hasty = box.launcher;
  liftDeadline(box);
  const session = clientSession(box, client, { env: { CLAUDE_CODE_SESSION_ATTENDED: '1' } });
  await session.begin('api');
  await hooksServed(box, session.id, client);
  return { box, session, starts, hasty };
}

// A Mac's sh is bash in its POSIX mode, unless the user has chosen dash or zsh. Alpine's is that of BusyBox.
const MORE_SHELLS = macosLane ? ['bash --posix', 'busybox sh', 'zsh --emulate sh'] : [];

it.each([['dash', 'claude'], ['bash', 'gemini'], ...MORE_SHELLS.map((shell) => [shell, 'claude'])])(
  'under %s, the watcher answers the hooks of %s, and a Node does once it has died',
  async (shell, client) => {
    const { box, session, starts } = await served(shell, client);
    const before = starts();
    for (const [hook, status] of [
      [session.prompt, 'working'],
      [session.tools, 'working'],
      [session.stop, 'idle'],
    ]) {
      expect(await hook()).toMatchObject(SILENT);
      expect(query(box, 'SELECT status FROM sessions')).toEqual([{ status }]);
    }
    box.attend(['send', '--to', 'api', '%s \\n $(x) é']);
    expect((await session.prompt()).text).toContain('%s \\n $(x) é');
    expect(query(box, 'SELECT 1 FROM deliveries WHERE read_at IS NULL')).toEqual([]);
    expect(starts()).toBe(before);

    const dead = await killWatcher(box);
    box.attend('send --to api hello');
    expect(await session.tools()).toMatchObject({ err: '', text: expect.stringContaining('hello') });
    expect(starts()).toBe(before + 1);
    expect(watcherPids(box)).not.toContain(dead);
  },
);

it.each(['dash', ...MORE_SHELLS])(
  'under %s, copes with odd ids, a big payload, a closed stdout and an open stdin',
  async (shell) => {
    const { box, session, starts, hasty } = await served(shell);
    box.sh('mkfifo ~/fifo');
    const stdin = openSync(join(box.home, 'fifo'), 'r+');
    const unclosed = session.exec(`${hasty} hook claude < ~/fifo`);
    expect(await session.tools(edit('big', '%s \\ $(x) `y` é\n'.repeat(100_000)))).toMatchObject(SILENT);
    expect(edits(box)).toEqual(['big']);

    box.attend('send --to api precious');
    // zsh reports a pipe whose reader has gone, but not a descriptor that was never open for writing.
    box.sh('mkfifo ~/unread');
    const closed = shell.startsWith('zsh') ? '3<> ~/unread > ~/unread 3<&-' : '1< /dev/null';
    expect(await session.hook('tools', {}, closed)).toMatchObject(SILENT);
    expect((await session.tools()).text).toContain('precious');

    const before = starts();
    for (const id of [`../passes/claude-${session.id}`, 'two "words" $(touch odd) *'])
      expect(await clientSession(box, 'claude', { id }).start()).toMatchObject({ code: 0, err: '' });
    expect(starts()).toBe(before + 2);
    expect(box.sh('git status --short')).toBe('');
    expect(await unclosed).toMatchObject(SILENT);
    closeSync(stdin);
    await until(() => openCalls(box).length === 0);
  },
);

it.each([
  ['goes on', async () => {}],
  ['is killed', killWatcher],
])('hooks give up on a stopped watcher, and are applied once when it %s', async (_, then) => {
  const { box, session, starts, hasty } = await served('sh');
  box.attend('send --to api hello');
  const before = starts();
  await withWatcherPaused(box, async () => {
    const late = await Promise.all(['a', 'b', 'c'].map((file) => session.hook('tools', edit(file, SECRET), '', hasty)));
    expect(late).toMatchObject([SILENT, SILENT, SILENT]);
    await until(() => starts() > before);
    expect(box.sh(`grep -rlsF -D skip ${SECRET} ~ || true`)).toBe('');
    await then(box);
  });
  await until(() => openCalls(box).length === 0);
  expect(edits(box)).toEqual(['a', 'b', 'c']);
  expect(starts()).toBe(before + 1);
  expect((await session.tools()).text).toContain('hello');
});

it.each(['dash', ...MORE_SHELLS])(
  'under %s, a waiter needs no Node, is replaced, revives a watcher, is woken, and leaves',
  async (shell) => {
    const { box, session, starts } = await served(shell);
    const before = starts();
    const older = await armWaiter(box, session);
    const newer = await armWaiter(box, session);
    expect(await older.result).toMatchObject(SILENT);
    expect(starts()).toBe(before);

    const dead = await killWatcher(box);
    await until(() => watcherPids(box).some((pid) => pid !== dead && isRunning(pid)));
    box.attend('send --to api hello');
    expect(await newer.result).toMatchObject(WOKEN);
    expect((await session.prompt()).text).toContain('hello');

    await session.stop();
    const last = await armWaiter(box, session);
    await session.end();
    expect(await last.result).toMatchObject(SILENT);
    expect(waiterPipes(host, box.repo)).toEqual([]);
  },
);

describe('when their watcher has died', () => {
  const NAMES = ['api', 'b', 'c', 'd', 'e'];
  const atGate = (name) => `until [ -f ~/${name} ]; do sleep 0.05; done`;

  /** A launcher stops at that pause until `~/resume` is there, and a Node starts only once `~/start` is. */
  async function orphans(pause) {
    const { box, session, starts } = await served('sh');
    const sessions = [session];
    for (const name of NAMES.slice(1)) {
      const other = await clientSession(box, 'claude', { env: { CLAUDE_CODE_SESSION_ATTENDED: '1' } }).begin(name);
      await hooksServed(box, other.id);
      sessions.push(other);
    }
    const change = (file, from, to) =>
      box.write(`~/${file}`, readFileSync(join(box.home, file), 'utf8').replace(from, to), 0o755);
    change('launcher.sh', `ATTEND_LAUNCHED=timer ${pause}`, (it) => `mkdir -p ~/paused/$$; ${atGate('resume')}; ${it}`);
    change('counting-node', 'exec', `${atGate('start')}; exec`);
    const before = starts();
    await killWatcher(box);
    async function replaceWatcher() {
      box.write('~/start', '');
      for (const { id } of sessions) await hooksServed(box, id);
      box.write('~/resume', '');
    }
    const paused = () => listFolder(join(box.home, 'paused')).length;
    return { box, sessions, paused, newNodes: () => starts() - before, replaceWatcher };
  }

  it('waiters start one Node between them', async () => {
    const { box, sessions, paused, newNodes, replaceWatcher } = await orphans('sleep 1 4<&-');
    const waiters = sessions.map((each) => each.hook('stop', {}, '--wait'));
    await until(() => paused() === sessions.length && newNodes() > 0);
    expect(newNodes()).toBe(1);
    await replaceWatcher();
    for (const name of NAMES) box.attend(`send --to ${name} hello`);
    for (const waiter of waiters) expect(await waiter).toMatchObject(WOKEN);
  });

  it('hooks start one Node between them, and the next watcher answers the rest', async () => {
    const { box, sessions, paused, newNodes, replaceWatcher } = await orphans('sleep 0.1');
    for (const name of NAMES) box.attend(`send --to ${name} hello`);
    const hooks = sessions.map((each) => each.prompt());
    await until(() => paused() === sessions.length - 1 && newNodes() > 0);
    await replaceWatcher();
    for (const hook of hooks) expect((await hook).text).toContain('hello');
    expect(newNodes()).toBe(1);
  });

  it('a hook that waits in vain starts a Node, and the next one does not wait', async () => {
    const { box, sessions, paused, newNodes } = await orphans('sleep 0.1');
    box.attend('send --to b hello');
    box.write('~/resume', '');
    const hooks = [];
    for (const session of [sessions[0], sessions[1], sessions[1]]) {
      hooks.push(session.prompt());
      await until(() => newNodes() === hooks.length);
    }
    expect(paused()).toBe(1);
    box.write('~/start', '');
    expect((await Promise.all(hooks)).map(({ text }) => text).join()).toContain('hello');
  });
});

it('a waiter under bash makes the folder for its pipe again', async () => {
  const { box, session } = await served('bash');
  const { result } = await withWatcherPaused(box, () => {
    rmSync(join(box.state, 'projects'), { recursive: true });
    return armWaiter(box, session);
  });
  box.attend('send --to api hello');
  expect(await result).toMatchObject(WOKEN);
});

describe('when the Node or the install that ran init fails', () => {
  it.each([
    ['node', (box) => box.write('~/old-node', '#!/bin/sh\nkill -SEGV $$', 0o755), 'does not start'],
    ['entry', (box) => box.write('~/half.cjs', 'require("./missing")'), 'Cannot find module'],
    ['entry', () => '/gone/attend.cjs', 'which is gone'],
  ])('hooks use those on the PATH, and doctor names the cause: %s, case %#', async (line, value, cause) => {
    const box = sandbox();
    box.attend('init claude');
    const launcher = join(box.home, '.local/share/attend/attend');
    const broken = readFileSync(launcher, 'utf8').replace(new RegExp(`^${line}=.*`, 'm'), `${line}=${value(box)}`);
    box.write(launcher, broken);
    expect(box.attend('doctor').out).toContain(cause);
    expect((await clientSession(box, 'claude', { launcher }).start()).text).toContain('You are shop-');
  });
});
