import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { overlapAlone, prepared } from '../git/prepared.ts';
import { claudeCall, clientSession, query, sandbox } from '../support/simulated/index.js';

const GUARD = overlapAlone('guard: true');
const FILES = ['src/db.ts', 'a.ts', 'b.ts', 'c.ts', 'd.ts', 'my "é" file.ts'];
const text = (changes = {}) => Array.from({ length: 60 }, (_, i) => `${changes[i + 1] ?? `line ${i + 1}`}\n`).join('');
const WORKTREES = `mkdir src; for file in '${FILES.join("' '")}'; do printf '${text()}' > "$file"; done
  git add .; git commit -qm files; git worktree add -qb api ../api; git worktree add -qb web ../web`;
const THEIRS = { 40: 'x', 41: 'y' };
// By this time the watcher has compared the worktrees.
const NOTICED = 3000;
const API = 'api (worktree ../api, branch api)';

const READS = {
  claude: (web, file) => web.tools(claudeCall('Read', { file_path: join(web.cwd, file) })),
  codex: (web, file) => web.shell(`sed -n 1,5p '${file}'`),
  gemini: (web, file) => web.tools({ tool_name: 'read_file', tool_input: { file_path: file } }),
};

const EDITS = {
  claude: (file) => ['PreToolUse', { tool_name: 'Edit', tool_input: { file_path: file } }],
  codex: (file) => [
    'PreToolUse',
    { tool_name: 'apply_patch', tool_input: { command: `*** Begin Patch\n*** Update File: ${file}\n` } },
  ],
  gemini: (file) => ['BeforeTool', { tool_name: 'replace', tool_input: { file_path: file } }],
};

/** `api` has changed these files in its worktree, and `web` is about to work in another. */
async function project({ client = 'claude', changed = ['src/db.ts'], config = overlapAlone() } = {}) {
  const box = prepared(WORKTREES);
  box.config(config);
  const apiTree = join(box.home, 'api');
  const webTree = join(box.home, 'web');
  for (const file of changed) box.write(join(apiTree, file), text(THEIRS));
  const api = await clientSession(box, 'claude', { cwd: apiTree }).begin('api');
  const web = await clientSession(box, client, { cwd: webTree }).begin('web');
  await api.shell('touch .');
  await box.advance(NOTICED);
  await web.prompt();
  const read = async (file) => (await READS[client](web, file)).text;
  async function edit(file) {
    const { json } = await web.hook(...EDITS[client](file), '--guard');
    return json.hookSpecificOutput?.permissionDecisionReason ?? json.reason;
  }
  return { box, api, web, apiTree, webTree, read, edit };
}

describe('the warning after a read', () => {
  it('names the one of two agents in a worktree that edited the file, and both where no hook tells', async () => {
    const { box, api, apiTree, read } = await project({ changed: ['src/db.ts', 'a.ts'] });
    await clientSession(box, 'claude', { cwd: apiTree }).begin('ops');
    await api.tools(claudeCall('Edit', { file_path: join(apiTree, 'src/db.ts') }));
    await box.advance(NOTICED);
    expect(await read('src/db.ts')).toContain(`before you edit: ${API} changed src/db.ts`);
    expect(await read('a.ts')).toMatch(/before you edit: (api, ops|ops, api) \(worktree/);
  });

  it.each(Object.keys(READS))('reaches %s in the hook of that read, once', async (client) => {
    const { box, webTree, read } = await project({ client });
    box.write(join(webTree, 'src/db.ts'), `two more\nlines\n${text()}`);
    expect(await read('a.ts')).toBe('');
    expect(await read('src/db.ts')).toBe(
      `[attend sensor=overlap priority=medium] before you edit: ${API} changed src/db.ts:42-43, which your copy does not have yet`,
    );
    expect(await read('src/db.ts')).toBe('');
  });

  it('is one line a hook and three a turn, and comes again after a compaction', async () => {
    const { web, read } = await project({ changed: FILES });
    expect((await web.shell('cat a.ts b.ts')).text).toMatch(/^[^\n]* changed a.ts:40-41 and b.ts:40-41, [^\n]*$/);
    expect(await read('c.ts')).toContain('c.ts:40-41');
    expect(await read('d.ts')).toContain('d.ts:40-41');
    expect(await read('src/db.ts')).toBe('');
    await web.prompt();
    expect(await read('src/db.ts')).toContain('src/db.ts:40-41');
    expect(await read('a.ts')).toBe('');
    await web.start('compact');
    expect(await read('a.ts')).toContain('a.ts:40-41');
  });

  it('comes from a subfolder, for an odd name, and for a path into another worktree', async () => {
    const { box, web, webTree, read } = await project({ changed: FILES });
    await clientSession(box, 'claude', { cwd: box.worktree('far') }).begin('far');
    await box.advance(NOTICED);
    expect(await read('../far/a.ts')).toContain('changed ../far/a.ts:40-41');
    expect(await read('../api/a.ts')).toBe('');
    expect(await read(FILES[5])).toContain(`${FILES[5]}:40-41`);
    web.cwd = join(webTree, 'src');
    expect((await web.shell('cat db.ts')).text).toContain('src/db.ts:40-41');
  });

  it('is not given for a change that the copy has, or after a conflict ahead', async () => {
    const { box, web, webTree, read } = await project({ changed: FILES });
    box.write(join(webTree, 'a.ts'), text({ ...THEIRS, 2: 'mine' }));
    expect(await read('a.ts')).toBe('');
    await web.tools(claudeCall('Write', { file_path: box.write(join(webTree, 'b.ts'), text({ 40: 'mine' })) }));
    await box.advance(NOTICED);
    expect((await web.tools()).text).toContain('conflict ahead');
    expect(await read('b.ts')).toBe('');
  });

  it('is not stored anew when the agents of a worktree take turns', async () => {
    const { box, api } = await project();
    const second = await clientSession(box, 'claude', { cwd: api.cwd }).begin('second');
    async function storedAfter(session) {
      await session.shell('touch .');
      await box.advance(NOTICED);
      return query(box, 'SELECT * FROM peer_changes');
    }
    const first = await storedAfter(second);
    expect(JSON.stringify(first)).toContain('second');
    expect(await storedAfter(api)).toEqual(first);
  });

  it('tells of the trunk, runs nothing of the repository, and leaves nothing behind', async () => {
    const { box, api, web, read } = await project({ changed: [] });
    expect(query(box, 'SELECT * FROM peer_changes')).toEqual([]);
    box.write('src/db.ts', text(THEIRS));
    box.sh('git rm -q a.ts && git commit -qam landed');
    await api.shell('touch .');
    await box.advance(NOTICED);
    const ran = join(box.home, 'ran');
    box.write('.git/info/attributes', '* diff=spy merge=spy\n');
    for (const key of ['diff.spy.textconv', 'diff.external', 'merge.spy.driver'])
      box.sh(`git config ${key} 'touch ${ran}'`);
    expect(await read('src/db.ts')).toContain('before you edit: main changed src/db.ts:40-41, which');
    expect(await read('a.ts')).toContain('main removed a.ts');
    expect(existsSync(ran)).toBe(false);
    await Promise.all([api.end(), web.end()]);
    await box.advance(NOTICED);
    expect(query(box, 'SELECT * FROM peer_changes')).toEqual([]);
  });
});

describe('the guard', () => {
  it.each(Object.keys(EDITS))('refuses the first edit by %s, and no other', async (client) => {
    const { read, edit } = await project({
      client,
      config: GUARD,
      changed: ['src/db.ts', 'new/e.ts'],
    });
    expect(await read('src/db.ts')).toContain('before you edit');
    expect(await edit('a.ts')).toBeUndefined();
    expect(await edit('src/db.ts')).toContain(`edit refused once: ${API} changed src/db.ts:40-41`);
    expect(await edit('src/db.ts')).toBeUndefined();
    expect(await edit('new/e.ts')).toContain('created new/e.ts');
  });

  it('refuses nothing while it is off, follows the config, and lets an edit through when it fails', async () => {
    const { box, edit } = await project({ changed: ['a.ts', 'b.ts'] });
    expect(await edit('a.ts')).toBeUndefined();
    box.config(GUARD);
    await box.advance(NOTICED);
    expect(await edit('a.ts')).toContain('refused');
    query(box, "UPDATE peer_changes SET changes = '{'");
    expect(await edit('b.ts')).toBeUndefined();
  });

  it.each([
    ['claude', '.claude/settings.json', 'PreToolUse'],
    ['codex', '.codex/hooks.json', 'PreToolUse'],
    ['gemini', '.gemini/settings.json', 'BeforeTool'],
  ])('is missed by doctor in an older install for %s, and added by init', async (client, file, event) => {
    const box = sandbox();
    await box.attend(`init ${client}`);
    const path = join(box.home, file);
    const settings = JSON.parse(readFileSync(path, 'utf8'));
    const older = structuredClone(settings);
    expect(JSON.stringify(older.hooks[event].pop())).toContain('--guard');
    box.write(path, JSON.stringify(older));
    box.config(GUARD);
    expect((await box.attend('doctor')).out).toMatch(new RegExp(`out of date: .*\\s+Fix: attend init ${client}\\n`));
    await box.attend(`init ${client}`);
    expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual(settings);
    await box.attend(`init ${client} --remove`);
    expect(existsSync(path) ? readFileSync(path, 'utf8') : '').not.toContain('attend');
  });
});
