import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { bellFolder } from '../../src/store/bells.ts';
import { clientSession, openStore, sandbox } from '../support/simulated/index.ts';
import { sandboxWithoutGit } from '../support/without-git.ts';

// Each test changes the state folder as a sandboxed agent could.

describe('a wake of Codex', () => {
  async function wakeAfter(sql, ...values) {
    const box = sandboxWithoutGit();
    box.program('codex', 'echo "$CODEX_HOME $NODE_OPTIONS $*" >> "$HOME/ran"');
    const ada = await clientSession(box, 'codex', { env: { CODEX_HOME: '/own' } }).begin('ada');
    await ada.stop();
    openStore(box).run(sql, ...values);
    await box.attend('send --agent al --to ada hello');
    await box.advance(3000);
    return existsSync(`${box.home}/ran`) ? readFileSync(`${box.home}/ran`, 'utf8') : '';
  }

  it.each([{ CODEX_HOME: '/planted' }, { NODE_OPTIONS: '--require=/planted' }, {}])(
    "has the variables of the session's hooks, and not %j from the store",
    async (env) => {
      expect(await wakeAfter('UPDATE sessions SET env = ?', JSON.stringify(env))).toMatch(/^\/own {2}queue/);
    },
  );

  it('takes no option from the store', async () => {
    expect(await wakeAfter('UPDATE sessions SET session_id = ?', '--config=notify=["sh"]')).toBe('');
  });
});

describe('a worktree that only the store names', () => {
  async function planted(config, folderOf) {
    const box = sandbox();
    box.write(`${box.home}/.config/attend/ci.sh`, 'pwd >> "$HOME/ran"');
    box.config(config);
    const ada = await clientSession(box).begin('ada');
    await box.advance(3000);
    const folder = folderOf(box);
    box.sh(`git init -q ${folder}`);
    openStore(box).run('UPDATE agents SET worktree = ?', folder);
    await box.advance(15_000);
    return { box, ada, folder, ran: readFileSync(`${box.home}/ran`, 'utf8') };
  }

  it.each([
    ['sensors: { ci: { script: ./ci.sh } }', (box) => `${box.state}/planted`],
    ['sensors: { ci: { script: ./ci.sh, scope: project } }', (box) => `${box.home}/elsewhere`],
    ['sensors: { context: { command: [sh, ./ci.sh] } }', (box) => `${box.home}/elsewhere`],
  ])('is no place to run %s', async (config, folderOf) => {
    const { box, folder, ran } = await planted(config, folderOf);
    expect(ran).toContain(box.repo);
    expect(ran).not.toContain(folder);
    expect((await box.attend('doctor')).out).toContain(`not run in ${folder}`);
  });

  it('is no place to run git, if it lies in the state folder', async () => {
    const { box, folder } = await planted('sensors: { ci: { script: ./ci.sh } }', (box) => `${box.state}/planted`);
    expect((await box.attend('doctor')).out).toContain(`git is not run in ${folder}`);
  });
});

describe('the repository for trial merges', () => {
  function conflict() {
    const box = sandbox();
    box.sh(`echo one > clash; git add clash; git commit -qm one`);
    box.sh(`echo two > clash; echo three > ${box.worktree('other')}/clash`);
    return box;
  }

  it('lies outside the state folder', async () => {
    const box = conflict();
    await box.attend('overlap');
    expect(existsSync(`${box.home}/.local/share/attend/merges`)).toBe(true);
    expect(existsSync(`${box.state}/merges`)).toBe(false);
  });

  it('is still made for a command that cannot write the data folder', async () => {
    const box = conflict();
    box.write(`${box.home}/closed`, '');
    const { out } = await box.attend('overlap', { env: { XDG_DATA_HOME: `${box.home}/closed` } });
    expect(out).toMatch(/conflict.*clash|clash.*conflict/is);
  });
});

describe('a link in the state folder', () => {
  async function useAttend(box) {
    await box.attend('build true');
    const ada = await clientSession(box).begin('ada');
    await box.advance(3000);
    await ada.exec('attend build true; attend lock db -- true');
    await ada.tools();
    await box.attend('send --agent al --to ada hello');
    await box.advance(3000);
    expect((await ada.prompt()).text).toContain('hello');
  }

  it.each(['notify-terminals', 'last-build-status'])('at %s leads no write to a file', async (name) => {
    const box = sandbox();
    box.write(`${box.home}/precious`, 'kept');
    mkdirSync(box.state, { recursive: true });
    symlinkSync(`${box.home}/precious`, `${box.state}/${name}`);
    await useAttend(box);
    expect(readFileSync(`${box.home}/precious`, 'utf8')).toBe('kept');
  });

  it('is refused in place of the store', async () => {
    const box = sandbox();
    await box.attend('send --agent al hello');
    box.sh(`mv ${box.state}/attend.db ~/other.db; ln -s ~/other.db ${box.state}/attend.db`);
    expect((await box.attend('send --agent al hello')).err).toContain('attend.db is a link');
  });

  it.each(['doorbells', 'projects', 'lifelines', 'a project'])('at %s leads no write to a folder', async (name) => {
    const box = sandbox();
    const link = name === 'a project' ? bellFolder(box.host(), box.repo) : `${box.state}/${name}`;
    mkdirSync(link, { recursive: true });
    rmSync(link, { recursive: true });
    mkdirSync(`${box.home}/precious`);
    symlinkSync(`${box.home}/precious`, link);
    await useAttend(box);
    expect(readdirSync(`${box.home}/precious`)).toEqual([]);
  });
});
