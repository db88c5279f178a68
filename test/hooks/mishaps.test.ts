import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { describe, expect, it } from 'vitest';
import {
  armWaiter,
  clientSession,
  countNodeStarts,
  isRunning,
  killWatcher,
  NO_COOLDOWNS,
  query,
  removeInUse,
  sandbox,
  shortPathOpen,
  until,
  watcherPids,
  watchersReady,
  withWatcherPaused,
} from '../support/index.js';

const ATTENDED = { env: { CLAUDE_CODE_SESSION_ATTENDED: '1' } };
const unread = (box, name) => box.json(`attention --peek --agent ${name}`).items.map(({ content }) => content);

/** A session with a pass, so that its waiter needs no Node. */
async function served(shell = 'sh') {
  const box = sandbox();
  countNodeStarts(box, shell);
  const session = await clientSession(box, 'claude', ATTENDED).begin('api');
  await watchersReady(box);
  await shortPathOpen(box, session);
  return { box, session };
}

describe('from a folder that has been removed', () => {
  it.each([
    ['a worktree', 'git worktree add -q ../gone; cd ../gone; git worktree remove ../gone'],
    ['a folder of the project', 'mkdir -p a/b; cd a/b; rm -r ~/shop/a'],
  ])('mail is sent and read, also to the project: %s', (_, remove) => {
    const box = sandbox();
    for (const name of ['al', 'bo']) box.attend(`begin ${name}`);
    box.attend('send --to al hello');
    const out = box.sh(
      `${remove}; export ATTEND_AGENT=al; attend send --to bo merged; attend send --to . next; attend attention`,
    );
    expect(out).toMatch(/to the project ~\/shop.*hello/s);
    expect(unread(box, 'bo')).toEqual(['next', 'merged']);
  });

  it.each(['send --to . hi', 'init claude --project', 'run'])('%s says so rather than guess', (command) => {
    const out = sandbox().sh(`mkdir ~/gone; cd ~/gone; rmdir ~/gone; attend ${command} 2>&1 || echo $?`);
    expect(out).toMatch(/the current folder has been removed.*\n1\n$/);
  });
});

describe('a repository that is renamed', () => {
  it('keeps its waiting mail through two moves, and gives none to a copy', async () => {
    const box = sandbox();
    box.attend('send --to . handover');
    box.sh('cp -a shop copy; mv shop store; mkdir shop work; mv store work', { cwd: box.home });
    const startIn = async (folder) =>
      (await clientSession(box, 'claude', { cwd: join(box.home, folder) }).start()).text;
    expect(await startIn('copy')).not.toContain('handover');
    expect(await startIn('work/store')).toContain('handover');
  });

  it('keeps its open session watched and addressed', async () => {
    const box = sandbox();
    const session = await clientSession(box).begin('api');
    await watchersReady(box);
    session.cwd = join(box.home, 'store');
    renameSync(box.repo, session.cwd);
    await until(
      async () =>
        (await session.tools()) && query(box, 'SELECT 1 FROM watchers WHERE worktree = ?', session.cwd).length,
    );
    expect(box.json('send --to . hi', { cwd: session.cwd }).recipients).toMatchObject([{ name: 'api' }]);
  });
});

describe('when the Node or the install that ran init fails', () => {
  async function installed(line, value) {
    const box = sandbox();
    box.attend('init claude');
    const launcher = join(box.home, '.local/share/attend/attend');
    const session = await clientSession(box, 'claude', { launcher }).begin('api');
    await watchersReady(box);
    box.write(
      launcher,
      readFileSync(launcher, 'utf8').replace(new RegExp(`^${line}=.*`, 'm'), `${line}=${value(box)}`),
    );
    box.attend('send --to api still-here');
    return { box, session };
  }

  it.each([
    ['node', (box) => box.write('~/old-node', '#!/bin/sh\nexit 127', 0o755), 'does not start'],
    ['node', (box) => box.write('~/old-node', '#!/bin/sh\nkill -SEGV $$', 0o755), 'does not start'],
    ['entry', (box) => box.write('~/half.cjs', 'require("./missing")'), 'Cannot find module'],
    ['entry', () => '/gone/attend.cjs', 'which is gone'],
  ])('hooks use those on the PATH, and doctor names the cause: %s, case %#', async (line, value, cause) => {
    const { box, session } = await installed(line, value);
    expect((await session.prompt()).text).toContain('still-here');
    expect(box.attend('doctor').out).toContain(cause);
  });
});

describe('when the state folder is deleted', () => {
  it.each([
    ['at any moment', (_, work) => work()],
    ['before the watcher has seen the waiter', withWatcherPaused],
  ])('the watcher is replaced, and an idle session can be woken again: %s', async (_, around) => {
    const { box, session } = await served();
    const [old] = watcherPids(box);
    const { result } = await around(box, async () => {
      const waiter = await armWaiter(box, session);
      await removeInUse(box.state);
      return waiter;
    });
    await until(() => !isRunning(old));
    await watchersReady(box);
    box.attend(`send --to ${await session.name()} again`);
    expect((await result).code).toBe(2);
    expect((await session.prompt()).text).toMatch(/You are shop-.*again/s);
  });

  it('attend run ends and says why', async () => {
    const box = sandbox();
    const run = await box.run();
    await removeInUse(box.state);
    expect([await run.exited, run.err]).toEqual([1, expect.stringContaining('was removed or replaced')]);
  });
});

describe.each(['dash', 'bash'])('a waiter under %s', (shell) => {
  it('replaces a watcher that was killed before it saw the waiter', async () => {
    const { box, session } = await served(shell);
    const [old] = watcherPids(box);
    const { result } = await withWatcherPaused(box, async () => {
      const waiter = await armWaiter(box, session);
      await killWatcher(box);
      return waiter;
    });
    await until(() => watcherPids(box).some((pid) => pid !== old && isRunning(pid)));
    box.attend('send --to api hello');
    expect(await result).toMatchObject({ code: 2, out: '', err: 'attend: news has arrived' });
  });

  it('makes the folder for its pipe again', async () => {
    const { box, session } = await served(shell);
    const { result } = await withWatcherPaused(box, () => {
      rmSync(join(box.state, 'projects'), { recursive: true });
      return armWaiter(box, session);
    });
    box.attend('send --to api hello');
    expect(await result).toMatchObject({ code: 2, out: '', err: 'attend: news has arrived' });
  });
});

describe('when the clock is set back', () => {
  /** All that was stored so far then lies an hour ahead. */
  function setBack(box) {
    const ahead = {
      agents: 'seen_at',
      deliveries: 'read_at',
      deeds: 'at',
      sessions: 'hook_at own_hook_at reset_at turn_at',
    };
    for (const [table, columns] of Object.entries(ahead)) {
      query(box, `UPDATE ${table} SET ${columns.split(' ').map((column) => `${column} = ${column} + 3600000`)}`);
    }
  }

  it('a reply goes to the last sender', () => {
    const box = sandbox();
    box.sh('attend begin me; attend send --agent al --to me one; attend attention --agent me');
    setBack(box);
    box.sh('attend send --agent bo --to me two; attend attention --agent me');
    expect(box.json('reply --agent me yes').recipients).toMatchObject([{ name: 'bo' }]);
  });

  it("an agent's own switch is still its own", async () => {
    const box = sandbox();
    box.config(NO_COOLDOWNS);
    const session = await clientSession(box).begin('api');
    await watchersReady(box);
    setBack(box);
    await until(() => query(box, 'SELECT 1 FROM sessions WHERE own_hook_at <= ?', Date.now()).length);
    await session.shell('git switch -qc mine');
    await expect
      .poll(async () => (await session.tools()) && box.json('log --agent api').entries.map(({ fate }) => fate))
      .toEqual(['own']);
    expect(session.heard).toBe('');
  });
});

describe('an event that meets a busy store', () => {
  async function whileBusy(box, work) {
    const database = new DatabaseSync(join(box.state, 'attend.db'), { timeout: 10_000 });
    database.exec('BEGIN IMMEDIATE');
    return work().finally(() => database.close());
  }

  it('is applied later: a /clear keeps its name, and the holder is named', async () => {
    const box = sandbox();
    const session = await clientSession(box).begin('api');
    const { json } = await whileBusy(box, async () => {
      await session.end('clear');
      session.id = 'cleared';
      return session.start('clear');
    });
    expect(json.systemMessage).toContain(process.platform === 'linux' ? `locked by process ${process.pid}` : 'locked');
    expect((await session.prompt()).text).toContain('You are api.');
  });

  it.each([
    ['an end', (session) => session.end(), []],
    [
      'a permission prompt',
      (session) => session.hook('Notification', { notification_type: 'permission_prompt' }),
      ['permission'],
    ],
  ])('is applied by the watcher: %s', async (_, act, statuses) => {
    const box = sandbox();
    const session = await clientSession(box).begin('api');
    await watchersReady(box);
    await whileBusy(box, () => act(session));
    await expect.poll(() => box.json('peers').peers.map(({ status }) => status)).toEqual(statuses);
  });
});
