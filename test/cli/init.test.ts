import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, lstatSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ENTRY, occurrences, sandbox } from '../support/index.js';

const ALL = 'init claude codex gemini cursor';
const FILES = ['.claude/settings.json', '.codex/hooks.json', '.gemini/settings.json', '.cursor/hooks.json'];
const MINE = `{
    "permissions": { "allow": ["Read", "Bash(attend send:*)"], "deny": [] },
    "hooks": {
        "Stop": [
            { "hooks": [{ "type": "command", "command": "say done" }] }
        ],
        "SessionEnd": []
    }
}`;

const read = (...parts) => readFileSync(join(...parts), 'utf8');
const tree = (box) => box.sh('cd ~; find . -name .git -prune -o -type f -exec cksum {} + -o -print | sort');
const outsideData = (box) => tree(box).replace(/.*\.local.*\n/g, '');
const launcherOf = (box) => join(box.home, '.local/share/attend/attend');

function commandsIn(folder) {
  const commands = new Set();
  for (const file of FILES)
    JSON.parse(read(folder, file), (key, value) => (key === 'command' ? commands.add(value) : value));
  return [...commands];
}

function shell(box, command, env = {}) {
  const { status, stdout, stderr } = spawnSync('/bin/sh', ['-c', command], {
    env: { ...box.env, ...env },
    encoding: 'utf8',
  });
  return { code: status, out: stdout, err: stderr };
}

/** A copy of the command that can be deleted, and whose hook path only prints its arguments. */
function installCopy(box, folder, env = {}) {
  const entry = join(box.home, folder, 'dist/cli/attend.cjs');
  cpSync(dirname(ENTRY), dirname(entry), { recursive: true });
  symlinkSync(join(ENTRY, '../../../node_modules'), join(box.home, folder, 'node_modules'));
  box.write(join(box.home, folder, 'package.json'), '{"type": "module"}');
  expect(
    spawnSync(process.execPath, [entry, ...ALL.split(' ')], { env: { ...box.env, ...env }, cwd: box.repo }).status,
  ).toBe(0);
  return box.write(entry, 'console.log(process.argv.slice(2).join())');
}

describe('attend init', () => {
  it("run twice and then removed, gives back the user's files byte for byte", () => {
    const box = sandbox();
    const claude = box.write('~/.claude/settings.json', MINE);
    box.write('~/.gemini/settings.json', '// mine\n{ "ui": {} /* too */ }');
    box.write('~/.codex/rules/default.rules', '');
    const before = outsideData(box);
    expect(box.attend(ALL)).toMatchObject({ code: 0, err: '', out: expect.stringContaining('Hooks need review') });
    const { hooks, permissions } = JSON.parse(read(claude));
    expect(hooks.Stop.map((group) => group.hooks[0])).toMatchObject([
      { command: 'say done' },
      {},
      { asyncRewake: true },
    ]);
    expect(permissions.allow.slice(0, 3)).toEqual(['Read', 'Bash(attend send:*)', 'Bash(attend reply:*)']);
    const once = tree(box);
    expect(new Set(box.json(ALL).files.map(({ action }) => action))).toEqual(new Set(['unchanged']));
    expect(tree(box)).toBe(once);
    expect(box.attend('init --remove').code).toBe(0);
    expect(outsideData(box)).toBe(before);
    expect(box.sh('find ~/.local -type f')).toBe('');
    expect(box.attend('init --remove').out).toMatch(/^Nothing to remove .*--project.*agents-md\.\n$/);
  });

  it.each([false, true])('removes only its own from what the user has changed since (init again: %s)', (again) => {
    const box = sandbox();
    const file = box.write('~/.claude/settings.json', MINE);
    const change = (text) => text.replace('"Read"', '"Read", "Edit"');
    box.attend('init claude');
    box.write(file, change(read(file)));
    if (again) box.attend('init claude');
    box.attend('init --remove');
    expect(JSON.parse(read(file))).toEqual(JSON.parse(change(MINE)));
  });

  it.each([
    ['{\n"hooks": {,}}', 'not valid JSON at line 2'],
    ['{} // mine', 'not valid JSON at line 1'],
    ['[]', 'the top level should be an object'],
    ['{"hooks": []}', '"hooks" should be an object'],
    ['{"hooks": {"Stop": {}}}', '"hooks.Stop" should be a list'],
    ['{"permissions": {"allow": null}}', '"permissions.allow" should be a list'],
    [Buffer.from('{"name": "é"}', 'latin1'), 'not UTF-8'],
  ])('leaves %j alone, says why, and does the other clients', (content, cause) => {
    const box = sandbox();
    const file = box.write('~/.claude/settings.json', content);
    const { code, err } = box.attend('init claude codex');
    expect([code, occurrences(err, '\n')]).toEqual([2, 1]);
    expect(err).toMatch(new RegExp(`~/.claude/settings.json was left alone: .*${cause}`));
    expect(readFileSync(file)).toEqual(Buffer.from(content));
    expect(read(box.home, '.codex/hooks.json')).toContain('hook codex');
  });

  it("does not take over a rules file of the user's", () => {
    const box = sandbox();
    box.write('~/.codex/rules/attend.rules', '# mine');
    const before = tree(box);
    expect(box.json('init codex')).toMatchObject({
      success: false,
      error: expect.stringContaining('did not write it'),
    });
    box.attend('init --remove');
    expect(tree(box)).toBe(before);
  });

  it('writes through a link, and keeps the mode, byte order mark, line ends and indentation', () => {
    const box = sandbox();
    const target = box.write('~/dotfiles/claude.json', '\uFEFF{\r\n\t"model": "opus"\r\n}\r\n', 0o640);
    box.sh('mkdir ~/.claude && ln -s ../dotfiles/claude.json ~/.claude/settings.json');
    box.attend('init claude');
    expect(lstatSync(join(box.home, '.claude/settings.json')).isSymbolicLink()).toBe(true);
    expect(statSync(target).mode & 0o777).toBe(0o640);
    expect(read(target)).toMatch(/^\uFEFF\{\r\n\t"model": "opus",\r\n\t"hooks": \{\r\n\t\t"SessionStart"/);
    expect(read(target)).not.toMatch(/[^\r]\n|\n\t* /);
  });

  it('writes nothing on a dry run', () => {
    const box = sandbox();
    for (const [command, says] of [
      [`${ALL} agents-md`, 'Would create ~/.codex/hooks.json'],
      ['init --remove', 'Would remove ~/.codex/hooks.json'],
    ]) {
      const before = tree(box);
      expect(box.attend(`${command} --dry-run`).out).toContain(says);
      expect(tree(box)).toBe(before);
      box.attend(command);
    }
  });

  it('defaults to the clients that have a folder or a program, and warns when attend is not on the PATH', () => {
    const box = sandbox();
    const env = { PATH: `${box.home}/other` };
    expect(box.attend('init', { env })).toMatchObject({ code: 2, err: expect.stringContaining('found no client') });
    expect(box.attend('init vim')).toMatchObject({ code: 2, err: expect.stringContaining('expected claude, codex') });
    box.write('~/other/gemini', '', 0o755);
    box.write('~/moved/config.toml', '');
    const { files, nextSteps } = box.json('init', { env: { ...env, CODEX_HOME: `${box.home}/moved` } });
    expect(files.map(({ client }) => client)).toEqual(['codex', 'codex', 'gemini', 'gemini', null]);
    expect(files[0].path).toBe(`${box.home}/moved/hooks.json`);
    expect(nextSteps[0]).toContain('PATH');
  });

  it('approves no command that runs code or changes settings', () => {
    const box = sandbox();
    box.attend(ALL);
    for (const file of ['.claude/settings.json', '.codex/rules/attend.rules', '.gemini/policies/attend.toml']) {
      const approved = [...read(box.home, file).matchAll(/[("]attend(?: |", ")(\w+)/g)].map(([, name]) => name);
      expect(approved.join(' ')).toBe(
        'send reply ask attention inbox peers doing show whoami begin join leave channels status overlap locks port note claim release claims wait',
      );
    }
  });

  it("writes portable settings at a project's root, which a teammate can remove too", () => {
    const [box, teammate] = [sandbox(), sandbox()];
    box.attend(`${ALL} --project`, { cwd: dirname(box.write('src/a.ts', '')) });
    expect(commandsIn(box.repo).join()).not.toContain(box.home);
    expect(existsSync(join(box.home, '.claude'))).toBe(false);
    box.attend('init --remove');
    expect(existsSync(launcherOf(box))).toBe(true);
    for (const file of FILES) teammate.write(file, read(box.repo, file));
    teammate.attend('init --project --remove');
    expect(teammate.sh('git status --porcelain')).toBe('');
  });

  it("puts Codex's hooks in the main worktree, which is where it reads them", () => {
    const box = sandbox();
    const cwd = box.worktree('side');
    const [claude, codex] = box.json('init claude codex --project', { cwd }).files;
    expect([claude.path, codex.path]).toEqual([`${cwd}/.claude/settings.json`, `${box.repo}/.codex/hooks.json`]);
  });

  it('adds one section to AGENTS.md and takes it out again', () => {
    const box = sandbox();
    const file = box.write('AGENTS.md', '# Rules\n');
    box.attend('init agents-md');
    box.write(file, `${read(file)}\nBe brief.\n`);
    box.attend('init agents-md');
    expect(occurrences(read(file), '`attend attention` your first command')).toBe(1);
    box.attend('init agents-md --remove');
    expect(read(file)).toBe('# Rules\n\nBe brief.\n');
    box.write(file, '<!-- attend:begin -->\nMine.');
    expect(box.attend('init agents-md')).toMatchObject({ code: 2, err: expect.stringContaining('as a pair') });
  });
});

describe('an installed hook', () => {
  it('runs from paths with spaces, quotes and dollars, with no Node on the PATH', () => {
    const box = sandbox();
    const odd = `it's a "$USER" \`id\` !`;
    installCopy(box, odd, { XDG_DATA_HOME: join(box.home, `data ${odd}`) });
    const outputs = commandsIn(box.home).map((command) => shell(box, command, { PATH: '/nowhere' }).out.trim());
    expect(outputs).toEqual(['hook,claude', '', '', 'hook,codex', '', 'hook,gemini', '', 'hook,cursor']);
  });

  it("takes the PATH's Node when its own has gone, and never passes on its exit 2", () => {
    const box = sandbox();
    box.write(installCopy(box, 'copy'), 'console.log("ran"); process.exit(2)');
    box.write(launcherOf(box), read(launcherOf(box)).replace(/^node=.*/m, 'node=/gone/node'));
    expect(commandsIn(box.home).map((command) => shell(box, command).code)).toEqual(Array(8).fill(0));
    expect(shell(box, commandsIn(box.home)[0]).out).toMatch(/^ran\n/);
  });

  it('tells the user once that attend is uninstalled, and is silent once the launcher is gone too', () => {
    const box = sandbox();
    const outputs = () => commandsIn(box.home).map((command) => shell(box, command));
    for (const file of [installCopy(box, 'copy'), join(box.home, 'bin/attend')]) rmSync(file);
    const [first, ...rest] = outputs();
    expect(JSON.parse(first.out)).toEqual({ systemMessage: expect.stringContaining('has gone or is broken') });
    rmSync(launcherOf(box));
    for (const output of [...rest, ...outputs()]) expect(output).toEqual({ code: 0, out: '', err: '' });
  });
});
