import { existsSync, lstatSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ALL, commandsIn, FILES, launcherOf, read } from '../setup/installed.ts';
import { occurrences, sandbox } from '../support/simulated/index.ts';

const MINE = `{
    "permissions": { "allow": ["Read", "Bash(attend send:*)"], "deny": [] },
    "hooks": {
        "Stop": [
            { "hooks": [{ "type": "command", "command": "say done" }] }
        ],
        "SessionEnd": []
    }
}`;

const tree = (box) => box.sh('cd ~; find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort');
const outsideData = (box) => tree(box).replace(/.*\.local.*\n/g, '');

describe('attend init', () => {
  it("run twice and then removed, gives back the user's files byte for byte", async () => {
    const box = sandbox();
    const claude = box.write('~/.claude/settings.json', MINE);
    box.write('~/.gemini/settings.json', '// mine\n{ "ui": {} /* too */ }');
    box.write('~/.codex/rules/default.rules', '');
    const before = outsideData(box);
    expect(await box.attend(ALL)).toMatchObject({
      code: 0,
      err: '',
      out: expect.stringContaining('Hooks need review'),
    });
    const { hooks, permissions } = JSON.parse(read(claude));
    expect(hooks.Stop.map((group) => group.hooks[0])).toMatchObject([
      { command: 'say done' },
      {},
      { asyncRewake: true },
    ]);
    expect(permissions.allow.slice(0, 3)).toEqual(['Read', 'Bash(attend send:*)', 'Bash(attend reply:*)']);
    const once = tree(box);
    expect(new Set((await box.json(ALL)).files.map(({ action }) => action))).toEqual(new Set(['unchanged']));
    expect(tree(box)).toBe(once);
    expect((await box.attend('init --remove')).code).toBe(0);
    expect(outsideData(box)).toBe(before);
    expect(box.sh('find ~/.local -type f')).toBe('');
    expect((await box.attend('init --remove')).out).toMatch(/^Nothing to remove .*--project.*agents-md\.\n$/);
  });

  it.each([false, true])(
    'removes only its own from what the user has changed since (init again: %s)',
    async (again) => {
      const box = sandbox();
      const file = box.write('~/.claude/settings.json', MINE);
      const change = (text) => text.replace('"Read"', '"Read", "Edit"');
      await box.attend('init claude');
      box.write(file, change(read(file)));
      if (again) await box.attend('init claude');
      await box.attend('init --remove');
      expect(JSON.parse(read(file))).toEqual(JSON.parse(change(MINE)));
    },
  );

  it.each([
    ['{\n"hooks": {,}}', 'not valid JSON at line 2'],
    ['{} // mine', 'not valid JSON at line 1'],
    ['[]', 'the top level should be an object'],
    ['{"hooks": []}', '"hooks" should be an object'],
    ['{"hooks": {"Stop": {}}}', '"hooks.Stop" should be a list'],
    ['{"permissions": {"allow": null}}', '"permissions.allow" should be a list'],
    [Buffer.from('{"name": "é"}', 'latin1'), 'not UTF-8'],
  ])('leaves %j alone, says why, and does the other clients', async (content, cause) => {
    const box = sandbox();
    const file = box.write('~/.claude/settings.json', content);
    const { code, err } = await box.attend('init claude codex');
    expect([code, occurrences(err, '\n')]).toEqual([2, 1]);
    expect(err).toMatch(new RegExp(`~/.claude/settings.json was left alone: .*${cause}`));
    expect(readFileSync(file)).toEqual(Buffer.from(content));
    expect(read(box.home, '.codex/hooks.json')).toContain('hook codex');
  });

  it.each(['claude', 'codex', 'gemini'])(
    'completes, and removes, an install for %s that lacks hooks',
    async (client) => {
      const box = sandbox();
      const { files } = await box.json(`init ${client}`);
      const { path } = files[0];
      const whole = JSON.parse(read(path));
      const { PermissionRequest, Interrupt, PreToolUse, Notification, ...fewer } = whole.hooks;
      const older = JSON.stringify({ ...whole, hooks: fewer });
      box.write(path, older);
      await box.attend(`init ${client}`);
      expect(JSON.parse(read(path))).toEqual(whole);
      box.write(path, older);
      await box.attend(`init ${client} --remove`);
      expect(existsSync(path)).toBe(false);
    },
  );

  it("does not take over a rules file of the user's", async () => {
    const box = sandbox();
    box.write('~/.codex/rules/attend.rules', '# mine');
    const before = tree(box);
    expect(await box.json('init codex')).toMatchObject({
      success: false,
      error: expect.stringContaining('did not write it'),
    });
    await box.attend('init --remove');
    expect(tree(box)).toBe(before);
  });

  it('writes through a link, and keeps the mode, byte order mark, line ends and indentation', async () => {
    const box = sandbox();
    const target = box.write('~/dotfiles/claude.json', '\uFEFF{\r\n\t"model": "opus"\r\n}\r\n', 0o640);
    box.sh('mkdir ~/.claude && ln -s ../dotfiles/claude.json ~/.claude/settings.json');
    await box.attend('init claude');
    expect(lstatSync(join(box.home, '.claude/settings.json')).isSymbolicLink()).toBe(true);
    expect(statSync(target).mode & 0o777).toBe(0o640);
    expect(read(target)).toMatch(/^\uFEFF\{\r\n\t"model": "opus",\r\n\t"hooks": \{\r\n\t\t"SessionStart"/);
    expect(read(target)).not.toMatch(/[^\r]\n|\n\t* /);
  });

  it('says which clients will run no hook for a byte order mark', async () => {
    const box = sandbox();
    for (const file of ['.codex/hooks.json', '.gemini/settings.json', '.claude/settings.json'])
      box.write(`~/${file}`, '\uFEFF{}');
    const { out } = await box.attend('init claude codex gemini');
    expect(out.match(/\S+(?=, which starts with a byte order mark\. Save it)/g)).toEqual([
      '~/.codex/hooks.json',
      '~/.gemini/settings.json',
    ]);
  });

  it('writes nothing on a dry run', async () => {
    const box = sandbox();
    for (const [command, says] of [
      [`${ALL} agents-md`, 'Would create ~/.codex/hooks.json'],
      ['init --remove', 'Would remove ~/.codex/hooks.json'],
    ]) {
      const before = tree(box);
      expect((await box.attend(`${command} --dry-run`)).out).toContain(says);
      expect(tree(box)).toBe(before);
      await box.attend(command);
    }
  });

  it('defaults to the clients that have a folder or a program, and warns when attend is not on the PATH', async () => {
    const box = sandbox();
    const env = { PATH: `${box.home}/other` };
    expect(await box.attend('init', { env })).toMatchObject({
      code: 2,
      err: expect.stringContaining('found no client'),
    });
    expect(await box.attend('init vim')).toMatchObject({
      code: 2,
      err: expect.stringContaining('expected claude, codex'),
    });
    box.write('~/other/gemini', '', 0o755);
    box.write('~/moved/config.toml', '');
    const { files, nextSteps } = await box.json('init', { env: { ...env, CODEX_HOME: `${box.home}/moved` } });
    expect(files.map(({ client }) => client)).toEqual(['codex', 'codex', 'codex', 'gemini', 'gemini', null]);
    expect(files[0].path).toBe(`${box.home}/moved/hooks.json`);
    expect(nextSteps[0]).toContain('PATH');
  });

  it('approves no command that runs code or changes settings', async () => {
    const box = sandbox();
    await box.attend(ALL);
    for (const file of ['.claude/settings.json', '.codex/rules/attend.rules', '.gemini/policies/attend.toml']) {
      const approved = [...read(box.home, file).matchAll(/[("]attend(?: |", ")(\w+)/g)].map(([, name]) => name);
      expect(approved.join(' ')).toBe(
        'send reply ask attention inbox peers doing show whoami begin join leave channels status overlap branches pr locks port note claim release claims wait',
      );
    }
  });

  it("writes portable settings at a project's root, which a teammate can remove too", async () => {
    const box = sandbox();
    const teammate = sandbox();
    await box.attend(`${ALL} --project`, { cwd: dirname(box.write('src/a.ts', '')) });
    expect(commandsIn(box.repo).join()).not.toContain(box.home);
    expect(existsSync(join(box.home, '.claude'))).toBe(false);
    await box.attend('init --remove');
    expect(existsSync(launcherOf(box))).toBe(true);
    for (const file of FILES) teammate.write(file, read(box.repo, file));
    await teammate.attend('init --project --remove');
    expect(teammate.sh('git status --porcelain')).toBe('');
  });

  it("puts Codex's hooks in the main worktree, which is where it reads them", async () => {
    const box = sandbox();
    const cwd = box.worktree('side');
    const [claude, codex] = (await box.json('init claude codex --project', { cwd })).files;
    expect([claude.path, codex.path]).toEqual([`${cwd}/.claude/settings.json`, `${box.repo}/.codex/hooks.json`]);
  });

  it('adds one section to AGENTS.md and takes it out again', async () => {
    const box = sandbox();
    const file = box.write('AGENTS.md', '# Rules\n');
    await box.attend('init agents-md');
    box.write(file, `${read(file)}\nBe brief.\n`);
    await box.attend('init agents-md');
    expect(occurrences(read(file), '`attend attention` your first command')).toBe(1);
    await box.attend('init agents-md --remove');
    expect(read(file)).toBe('# Rules\n\nBe brief.\n');
  });

  it('changes an AGENTS.md only once if it ends in half a line break', async () => {
    const box = sandbox();
    const file = box.write('AGENTS.md', '# Rules\r');
    await box.attend('init agents-md');
    const once = read(file);
    await box.attend('init agents-md');
    expect(read(file)).toBe(once);
  });

  it.each(['begin', 'end', 'end begin', 'begin begin end end'])(
    'leaves a file alone with the markers: %s',
    async (names) => {
      const box = sandbox();
      const text = names.replace(/\w+/g, '<!-- attend:$& -->\nMine.');
      const file = box.write('AGENTS.md', text);
      expect(await box.attend('init agents-md')).toMatchObject({ code: 2, err: expect.stringContaining('as a pair') });
      await box.attend('init agents-md --remove');
      expect(read(file)).toBe(text);
    },
  );
});
