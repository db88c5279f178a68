import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { firstValueFrom } from 'rxjs';
import { parse } from 'smol-toml';
import { describe, expect, it } from 'vitest';
import { gitStatus } from '../../src/git/status.js';
import { initForDoctor, launcherOf } from '../setup/installed.ts';
import { sandbox } from '../support/simulated/index.ts';

const STATE = '~/.local/state/attend';

const findings = async (box, given = {}) =>
  (await box.json('doctor', given)).checks
    .map(({ status, detail, fix }) => `${status}: ${detail} -> ${fix}`)
    .filter((line) => /(its|a|are) sandbox|out of date/.test(line));

describe("init and Claude Code's sandbox", () => {
  it.each([
    '{"model": "opus"}',
    '{"sandbox": {"enabled": true}}',
    '{ "sandbox": { "filesystem": { "allowWrite": [] } } }\r\n',
    '{"sandbox": {"filesystem": {"allowWrite": ["~/.kube"], "denyRead": ["~/.ssh"]}}}',
    `{"sandbox": {"filesystem": {"allowWrite": ["${STATE}"]}}}`,
  ])('allows the state folder once in %j, and takes back only that', async (mine) => {
    const box = sandbox();
    const file = box.write('~/.claude/settings.json', mine);
    const text = () => readFileSync(file, 'utf8');
    await box.attend('init claude');
    expect(JSON.parse(text()).sandbox.filesystem.allowWrite.filter((path) => path === STATE)).toEqual([STATE]);
    await box.attend('init --remove');
    expect(text()).toBe(mine);

    await box.attend('init claude');
    box.write(file, text().replace('{', '{"theme": "dark",'));
    await box.attend('init --remove');
    expect(JSON.parse(text())).toEqual({ theme: 'dark', ...JSON.parse(mine) });
  });
});

describe("init and Codex's sandbox", () => {
  const TABLE = '[sandbox_workspace_write]';
  const stepsOf = ({ nextSteps }) => nextSteps.filter((step) => step.includes('sandbox')).join();

  it.each([
    '',
    'model = "sol" # mine',
    'model = "sol"\r\n\r\n[tui]\r\nanimations = false\r\n',
    `${TABLE} # mine\nnetwork_access = true\n\n[tui]\nlimit = 9223372036854775807\n`,
    `${TABLE}\n# writable_roots = ["/old"]\nwritable_roots = ["/srv"] # mine\n`,
    `${TABLE}\nwritable_roots = [\n  '/srv',\n]\n`,
    `${TABLE}\nwritable_roots = []\n`,
    'sandbox_workspace_write = { writable_roots = ["/srv"] }\n',
    `note = '''\n${TABLE}\nwritable_roots = []\n'''\n`,
    `sandbox_workspace_write.writable_roots = ["${STATE}"]\n`,
  ])('allows the state folder once in %j, and takes back only that', async (mine) => {
    const box = sandbox();
    const file = box.write('~/.codex/config.toml', mine);
    const text = () => readFileSync(file, 'utf8');
    await box.attend('init codex');
    expect(stepsOf(await box.json('init codex'))).toBe('');
    const roots = parse(text(), { integersAsBigInt: true }).sandbox_workspace_write.writable_roots;
    expect(roots.filter((path) => path === STATE)).toEqual([STATE]);
    await box.attend('init --remove');
    expect(text()).toBe(mine);

    await box.attend('init codex');
    const trust = '\n[hooks.state.one]\ntrusted_hash = "1"\n';
    box.write(file, text() + trust);
    await box.attend('init --remove');
    expect(text()).toBe(mine + trust);
  });

  it.each([
    ['a comment before it', (text) => text.replace('[\n', '[\n  "/cache", # npm\n'), ['/cache', '/a']],
    ['its line commented out', (text) => text.replace('  "~', '  # "~'), ['/a']],
  ])('leaves a valid list with %s', async (_, change, roots) => {
    const box = sandbox();
    const file = box.write('~/.codex/config.toml', `${TABLE}\nwritable_roots = ["/a"]\n`);
    await box.attend('init codex');
    box.write(file, change(readFileSync(file, 'utf8')));
    expect(await box.attend('init --remove')).toMatchObject({ code: 0 });
    expect(parse(readFileSync(file, 'utf8')).sandbox_workspace_write.writable_roots).toEqual(roots);
  });

  it('keeps a folder that the user has put beside it, and follows the state folder', async () => {
    const box = sandbox();
    const file = join(box.home, '.codex/config.toml');
    const roots = () => parse(readFileSync(file, 'utf8')).sandbox_workspace_write.writable_roots;
    await box.attend('init codex');
    box.write(file, readFileSync(file, 'utf8').replace(/^]/m, '  "/srv",\n]'));
    await box.attend('init codex', { env: { XDG_STATE_HOME: join(box.home, 'state') } });
    expect(roots()).toEqual(['~/state/attend', '/srv']);
    await box.attend('init --remove');
    expect(roots()).toEqual(['/srv']);
  });

  it.each([
    ['', '', '', /^$/, /^ok: its sandbox may write/],
    ['sandbox_mode = "danger-full-access"', '', '', /^$/, /^$/],
    ['sandbox_mode = "read-only"', '', '', /set sandbox_mode = "workspace-write"/, /^warning: .*attend lock/],
    ['sandbox_workspace_write.network_access = true', '', '', /add "~.*" to writable_roots/, /^warning/],
    ['default_permissions = "mine"', '', '', /permission profile/, /^warning/],
    [`default_permissions = "mine"\npermissions.mine.filesystem."${STATE}" = "write"`, '', '', /^$/, /^ok/],
    ['', `${TABLE}\nwritable_roots = ["/srv"]`, '', /in ~\/shop\/.codex\/config.toml/, /^warning/],
    ['', '', '--project', /in ~\/.codex\/config.toml/, /^warning/],
    ['model = ', '', '', /^Mend ~\/.codex\/config.toml/, /^$/],
  ])('says what is left with %j, and %j in the project %s', async (users, projects, flag, step, finding) => {
    const box = sandbox();
    box.write('~/.codex/config.toml', users);
    box.write('.codex/config.toml', projects);
    const said = await box.json(`init codex ${flag}`.trim());
    expect(said.files[0]).toMatchObject({ what: 'hooks', action: 'created' });
    expect(stepsOf(said)).toMatch(step);
    rmSync(launcherOf(box));
    expect((await findings(box)).join()).toMatch(finding);
  });
});

describe('doctor checks the sandbox', () => {
  it('of Claude Code, in every layer, and only while it is on', async () => {
    const box = sandbox();
    const file = box.write('~/.claude/settings.json', '{}');
    await initForDoctor(box, 'claude');
    box.write(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), sandbox: undefined }));
    const local = async (filesystem) => {
      box.write('.claude/settings.local.json', JSON.stringify({ sandbox: { enabled: true, filesystem } }));
      return (await findings(box)).join('\n');
    };
    expect(await findings(box)).toEqual([]);
    expect(await local({ allowWrite: ['~/.local/state/att'] })).toMatch(/^problem: .* -> attend init claude$/);
    expect(await local({ allowWrite: [`${box.home}/.local`] })).toMatch(/^ok/);
    await initForDoctor(box, 'claude');
    expect(await local({})).toMatch(/^ok/);
    expect(await local({ denyWrite: ['~/.local'] })).toMatch(
      /^problem: .*denyWrite in ~\/shop\/.claude\/settings.local/,
    );
  });

  it.each([
    [{ security: { toolSandboxing: true } }, {}, /^warning: .*cannot send/],
    [{ tools: { sandbox: 'docker' } }, {}, /^warning: all of it/],
    [{}, { GEMINI_SANDBOX: 'podman' }, /^warning: all of it/],
    [{ tools: { sandbox: true } }, { GEMINI_SANDBOX: 'false' }, /^$/],
  ])('of Gemini, with %j and %j', async (settings, env, expected) => {
    const box = sandbox();
    box.write('~/.gemini/settings.json', JSON.stringify(settings));
    await initForDoctor(box, 'gemini');
    expect((await findings(box, { env })).join()).toMatch(expected);
  });
});

it("a sandbox's placeholders are no changes, and files that are only like them are", async () => {
  const box = sandbox();
  for (const path of ['.bashrc', '.claude/commands', 'HEAD', 'added']) box.write(path, '', 0o444);
  box.write('empty', '');
  box.write('locked', 'text', 0o444);
  box.sh('git add added; ln -s nowhere link');
  expect((await box.finish(firstValueFrom(gitStatus(box.host(), box.repo)))).dirty).toEqual([
    'added',
    'empty',
    'link',
    'locked',
  ]);
});
