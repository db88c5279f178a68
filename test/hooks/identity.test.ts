import { describe, expect, it } from 'vitest';
import { clientSession, isRunning, query, sandbox, until, watcherPids, watchersReady } from '../support/index.js';

const live = (box) => box.json('peers').peers.map(({ name }) => name);

describe('a session', () => {
  it.each(['claude', 'gemini'])(
    'of %s keeps its name and mail across /clear, compaction and resume',
    async (harness) => {
      const box = sandbox();
      const first = await clientSession(box, harness).begin('api');
      const oldId = first.id;
      await first.end('clear');
      first.id = 'cleared';
      box.attend('send --to api one');
      await first.start('clear');
      await first.hook('SessionEnd', { session_id: oldId, reason: 'exit' });
      await first.prompt();
      expect(first.heard).toMatch(/You are api\..*: one\n$/s);
      await first.start('compact');
      expect([await first.name(), live(box)]).toEqual(['api', ['api']]);

      await first.end();
      expect(live(box)).toEqual([]);
      box.attend('send unheard');
      expect(box.attend('send --to api two').out).toContain('offline');
      const { text } = await clientSession(box, harness, { id: 'cleared' }).start('resume');
      expect(text).toMatch(/You are api\..*: two$/s);
      expect(text).not.toContain('unheard');
    },
  );

  it('that is a fork is a new agent, and so is each session of one Codex daemon', async () => {
    const box = sandbox();
    const claude = await clientSession(box).begin('api');
    claude.id = 'fork';
    await claude.start('fork');
    expect(live(box)).toEqual([await claude.name()]);
    expect(live(box)).not.toEqual(['api']);
    const codex = await clientSession(box, 'codex').begin('one');
    codex.id = 'another';
    await codex.begin('two');
    expect(live(box)).toEqual(expect.arrayContaining(['one', 'two']));
  });

  it('speaks for a command before ATTEND_AGENT and after --agent, the innermost first', async () => {
    const box = sandbox();
    const outer = await clientSession(box).begin('outer');
    const env = { CLAUDE_PID: `${outer.client.pid}`, CLAUDE_CODE_SESSION_ID: outer.id, ATTEND_AGENT: 'env' };
    const inner = await clientSession(box, 'gemini', { env }).begin('inner');
    expect([await outer.name(), await inner.name()]).toEqual(['outer', 'inner']);
    expect((await inner.exec('attend whoami --agent bo')).out).toBe('bo\n');
  });

  it('has a name without hooks, and is briefed by whichever hook comes first', async () => {
    const box = sandbox();
    const session = clientSession(box);
    const name = await session.name();
    expect(live(box)).toEqual([name]);
    expect((await session.tools()).text).toContain(`You are ${name}.`);
  });

  it('inherits the mail of an ended agent whose name it takes, and cannot take a live one', async () => {
    const box = sandbox();
    const [first, second] = [await clientSession(box).begin('api'), await clientSession(box).begin('web')];
    expect(await second.exec('attend begin API')).toMatchObject({ code: 2, err: expect.stringContaining('live') });
    await first.end();
    box.attend('send --to api left');
    expect((await second.exec('attend begin api')).out).toContain('left');
  });
});

describe("a session's watcher", () => {
  it('ends when the client is killed, and the agent is offline', async () => {
    const box = sandbox();
    const session = await clientSession(box).begin('api');
    await watchersReady(box);
    const [pid] = watcherPids(box);
    session.client.child.kill('SIGKILL');
    await until(() => !isRunning(pid));
    expect([live(box), watcherPids(box)]).toEqual([[], []]);
  });

  it('is launched once, again after it died, and follows the agent to another worktree', async () => {
    const box = sandbox();
    const session = await clientSession(box).begin('api');
    const [first] = watcherPids(box);
    await session.prompt();
    expect(watcherPids(box)).toEqual([first]);
    process.kill(first, 'SIGKILL');
    await until(() => !isRunning(first));
    await session.prompt();
    const [second] = watcherPids(box);
    expect(isRunning(second)).toBe(true);

    session.cwd = box.worktree('auth');
    await session.tools();
    const posts = () => query(box, 'SELECT worktree FROM watchers WHERE process LIKE ?', `${second}|%`);
    await expect.poll(posts).toEqual([{ worktree: session.cwd }]);
    expect(watcherPids(box)).toEqual([second]);
    expect(box.json('peers').peers).toMatchObject([{ name: 'api', worktree: session.cwd }]);
  });
});
