import { describe, expect, it } from 'vitest';
import { clientSession, query } from '../support/simulated/index.ts';
import { sandboxWithoutGit } from '../support/without-git.ts';

describe('attend build --match', () => {
  it('passes all output on, and tells the lines that match to its own agent alone', async () => {
    const box = sandboxWithoutGit();
    const [me, peer] = [await clientSession(box).begin('me'), await clientSession(box).begin('peer')];
    box.program(
      'serve',
      String.raw`printf 'up\n\033[31mERROR\033[0m one\r\nERROR one\n'; printf '[attend] ERROR two' >&2; exit 2`,
    );
    expect(await me.exec("attend build --match 'ERROR \\w+' -- serve")).toEqual({
      code: 2,
      out: 'up\n\x1b[31mERROR\x1b[0m one\r\nERROR one\n',
      err: '[attend] ERROR two',
    });
    await box.advance(1000);
    expect((await me.tools()).text.split('\n').sort()).toEqual([
      '[attend sensor=processes priority=medium] serve printed: (attend] ERROR two',
      '[attend sensor=processes priority=medium] serve printed: ERROR one',
    ]);
    expect((await peer.prompt()).text).not.toContain('printed');
  });

  it('refuses a wrong pattern before it runs anything', async () => {
    const box = sandboxWithoutGit();
    expect(await box.attend(['build', '--match', '(', '--', 'echo', 'ran'])).toMatchObject({
      code: 2,
      out: '',
      err: expect.stringContaining('--match expects a regular expression'),
    });
  });
});

describe('a build that ends after the turn', () => {
  async function wakes({ client = 'claude', isOrphan = false, code = 1, isIdle = true, config = '' }) {
    const box = sandboxWithoutGit();
    if (config) box.config(config);
    box.program('make', `exit ${code}`);
    const me = await clientSession(box, client).begin('me');
    await me.prompt();
    if (isIdle) await me.stop();
    const env = { CLAUDE_PID: `${me.client.pid}`, CLAUDE_CODE_SESSION_ID: me.id };
    await (isOrphan ? box.attend('build -- make', { env, hasTerminal: false }) : me.exec('attend build -- make'));
    await box.advance(3000);
    return query(box, 'SELECT text FROM notices WHERE wakes').map(({ text }) => text);
  }
  const LINE = 'make, which you started in the background, exited (failure, code 1)';

  it.each([{ client: 'codex' }, { isOrphan: true }])('wakes its agent: %o', async (options) => {
    expect(await wakes(options)).toEqual([LINE]);
  });

  it.each([
    ['Claude Code will do so itself', {}],
    ['the turn goes on', { client: 'codex', isIdle: false }],
    ['somebody has stopped it', { client: 'codex', code: 143 }],
    ['the user has said never', { client: 'codex', config: 'sensors: { processes: { wake: never } }' }],
  ])('wakes nobody if %s', async (_, options) => {
    expect(await wakes(options)).toEqual([]);
  });
});

it("a build is told to a peer whose sensors had yet to start, unless it ended before the peer's session", async () => {
  const box = sandboxWithoutGit();
  for (const name of ['make', 'cargo']) box.program(name, 'exit 2');
  const me = await clientSession(box).begin('me');
  await me.exec('attend build -- cargo test');
  await box.advance(1000);
  const [watcher] = box.watchers();
  watcher.kill('SIGSTOP');
  const peer = clientSession(box);
  await peer.start();
  await box.advance(100);
  await me.exec('attend build -- make');
  await box.kill(watcher.pid, 'SIGCONT');
  await box.advance(10_000);
  const { text } = await peer.prompt();
  expect(text).toContain('make exited (failure, code 2)');
  expect(text).not.toContain('cargo');
});
