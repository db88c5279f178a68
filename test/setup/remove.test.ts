import { describe, expect, it } from 'vitest';
import { installables } from '../../src/clients/index.ts';
import { clientSession, sandbox } from '../support/simulated/index.ts';
import { sandboxWithoutGit } from '../support/without-git.ts';

const CLIENTS = installables();
const MINE = '{\r\n\t"mine" : [ "é",1.0 ],\r\n\r\n\t"hooks": { }\r\n}  ';

const tree = (box) =>
  box.sh(`cd ~; find . -name .git -prune -o -name .local -prune -o -type f -exec cksum {} + -o -print | sort`);
const pathsOf = ({ files }) => files.map(({ path }) => path).filter((path) => !path.includes('/.local/'));

describe.each(['', ' --project'])('init%s --remove', async (scope) => {
  const init = `init ${CLIENTS.map(({ name }) => name).join(' ')}${scope}`;

  it.each([false, true])(
    "gives back every client's bytes and folders (the user has files there: %s)",
    async (hasFiles) => {
      const box = sandbox();
      const paths = pathsOf(await box.json(`${init} --dry-run`));
      expect(paths.length).toBeGreaterThanOrEqual(CLIENTS.length);
      for (const path of hasFiles ? paths : []) {
        const isShared = CLIENTS.some(({ setup }) => path.endsWith(`${setup.projectFolder}/${setup.file}`));
        box.write(isShared ? path : `${path}.mine`, MINE);
      }
      const before = tree(box);

      expect(await box.attend(init)).toMatchObject({ code: 0, err: '' });
      const installed = tree(box).split('\n');
      expect(installed.filter((line) => /^\d/.test(line) && !before.includes(line))).toHaveLength(paths.length);
      expect(await box.attend(`init --remove${scope}`)).toMatchObject({ code: 0, err: '' });
      expect(tree(box)).toBe(before);
    },
  );
});

describe('after the last hook is removed', () => {
  async function running() {
    const box = sandboxWithoutGit();
    await box.attend('init claude codex');
    const session = await clientSession(box, 'claude', { env: { CLAUDE_CODE_SESSION_ATTENDED: '1' } }).begin('api');
    const waiter = session.spawnHook('stop', {}, '--wait');
    await box.attend('send --agent bo --to api --fyi kept');
    await box.advance(1000);
    return { box, waiter };
  }

  it('nothing of attend runs, and the store stays where it says', async () => {
    const { box, waiter } = await running();
    await box.attend('init --remove --purge --dry-run');
    await box.attend('init --remove codex');
    expect([box.watchers().length, waiter.isAlive]).toEqual([1, true]);
    const { out } = await box.attend('init --remove');
    expect(out).toContain('Stopped 1 background process.\nThe store stays in ~/.local/state/attend.');
    await box.advance(60_000);
    expect([box.watchers(), waiter.code]).toEqual([[], 0]);
    expect((await box.attend('attention --agent api')).out).toContain('kept');
  });

  it('--purge leaves only the config, and only once no hook needs the store', async () => {
    const { box } = await running();
    expect(await box.attend('init --purge')).toMatchObject({ code: 2 });
    expect(await box.attend('init --remove --purge codex')).toMatchObject({
      code: 2,
      err: expect.stringContaining('kept'),
    });
    expect(await box.json('init --remove --purge')).toMatchObject({ stopped: 1, purged: true });
    await box.advance(60_000);
    expect(box.sh('cd ~; find .local .config -path "*attend*" -type f')).toBe('.config/attend/config.yaml\n');
  });

  it('names the hooks that are left, and is not held up by files that hold none', async () => {
    const box = sandbox();
    box.write('~/.gemini/settings.json', '{ "theme": "dark", }');
    box.sh('mkdir ~/gone');
    await box.attend('init claude --project', { cwd: `${box.home}/gone` });
    await box.attend('init pi agents-md');
    expect((await box.attend('init --remove')).out).toContain('other hooks are left in ~/gone/.claude/settings');
    box.sh('rm -r ~/gone');
    expect(await box.json('init --remove --purge')).toMatchObject({ success: true, purged: true });
  });

  it('removes a file of its own that the user has moved and linked back', async () => {
    const box = sandbox();
    await box.attend('init codex');
    box.sh('cd ~; mkdir dotfiles; mv .codex/hooks.json dotfiles; ln -s ../dotfiles/hooks.json .codex');
    await box.attend('init --remove');
    expect(box.sh('find ~ -name hooks.json')).toBe('');
  });

  it("spares the waiters and the store of a container's session", async () => {
    const box = sandbox();
    await box.attend('init claude');
    await clientSession(box, 'claude', { namespace: 'pid:[7]' }).begin('api');
    expect(await box.attend('init --remove --purge')).toMatchObject({
      code: 2,
      err: expect.stringContaining('container'),
    });
    expect((await box.json('peers')).peers).toMatchObject([{ name: 'api' }]);
  });
});
