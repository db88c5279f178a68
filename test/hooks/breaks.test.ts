import { describe, expect, it } from 'vitest';
import { overlapAlone, prepared } from '../git/prepared.ts';
import { clientSession, NO_COOLDOWNS, occurrences } from '../support/simulated/index.ts';

const PAGE = "import { fetchUser } from './users.js';\n";
const RENAME = "echo 'export function loadUser() {}' > users.js";

function project() {
  const box = prepared(`echo 'export function fetchUser() {}' > users.js; git add -A; git commit -qm users
    git worktree add -qb api ../api; git worktree add -qb web ../web`);
  const api = `${box.home}/api`;
  const web = `${box.home}/web`;
  box.write(`${web}/page.js`, PAGE);
  return { box, api, web };
}

describe('a clean merge that breaks', () => {
  it('is told to both sides, and is no conflict', async () => {
    const { box, ...trees } = project();
    box.config(NO_COOLDOWNS + overlapAlone());
    const web = await clientSession(box, 'claude', { cwd: trees.web }).begin('web');
    const api = await clientSession(box, 'claude', { cwd: trees.api }).begin('api');
    await box.settle();
    await api.shell(RENAME);
    await box.advance(3000);
    for (const session of [web, api]) await session.prompt();
    expect(web.heard).toContain('api removed fetchUser (users.js), which your page.js:1 uses');
    expect(api.heard).toContain('you removed fetchUser (users.js), which web now uses in page.js:1');
    expect(await box.attend('overlap --check')).toMatchObject({
      code: 3,
      out: expect.stringContaining('api (api) removed fetchUser (users.js), which web (web) uses in page.js:1'),
    });
    expect((await box.attend('recap')).out).toMatch(/\n {2}break +api \(api\) removed fetchUser/);
    expect(await box.json('overlap --agent web', { cwd: trees.web })).toMatchObject({
      overlaps: [],
      breaks: [{ name: 'fetchUser', file: 'users.js', usedIn: 'page.js', line: 1, removedBy: { agents: ['api'] } }],
    });
  });

  it("is the trunk's once it has landed, and not that of one who merely pulled it", async () => {
    const { box, api, web } = project();
    const other = box.worktree('other');
    box.sh(`cd ${api}; ${RENAME}; git commit -qam rename; cd ${box.repo}; git merge -q api`);
    box.sh(`cd ${other}; git merge -q main; echo '// more' >> users.js`);
    expect((await box.json('overlap --check')).breaks).toMatchObject([
      { name: 'fetchUser', removedBy: { trunk: true, branch: 'main' }, usedBy: { worktree: web } },
    ]);
    box.write(`${web}/page.js`, PAGE.replace('fetchUser', 'loadUser'));
    expect((await box.json('overlap --check')).breaks).toEqual([]);
  });
});

describe("after an agent's own merge", () => {
  it.each(['git merge -q main', 'git rebase -q main', 'git pull -q --no-rebase . main'])(
    '%s leaves the break listed until it is mended',
    async (command) => {
      const { box, web } = project();
      box.sh(`${RENAME}; git commit -qam rename; cd ${web}; git add -A; git commit -qm page; ${command}`);
      expect((await box.json('overlap --check')).breaks).toMatchObject([
        { name: 'fetchUser', renamedTo: 'loadUser', merged: true },
      ]);
      box.write(`${web}/page.js`, PAGE.replace('fetchUser', 'loadUser'));
      expect((await box.json('overlap --check')).breaks).toEqual([]);
    },
  );

  it.each([
    ['1.0.0', 1],
    ['2.0.0', 0],
  ])('with %s installed, it is told %i times to install', async (installed, times) => {
    const lock = (version) => JSON.stringify({ packages: { 'node_modules/left': { version } } });
    const { box, web } = project();
    box.config(NO_COOLDOWNS);
    box.write(`${web}/node_modules/.package-lock.json`, lock(installed));
    box.write('package-lock.json', lock('2.0.0'));
    box.write('AGENTS.md', 'Use tabs.');
    box.sh('git add -A; git commit -qm upgrade');
    const session = await clientSession(box, 'claude', { cwd: web }).begin('web');
    await box.advance(3000);
    await session.shell('git merge -q main');
    await box.advance(3000);
    await session.prompt();
    expect(occurrences(session.heard, 'package-lock.json changed: run npm ci')).toBe(times);
    expect(session.heard).toContain('AGENTS.md changed: read it again');
  });
});

it('tells what a merge has made stale, though a new branch was begun straight after', async () => {
  const { box, web } = project();
  box.config(NO_COOLDOWNS);
  box.write('AGENTS.md', 'Use tabs.');
  box.sh('git add -A; git commit -qm rules');
  const session = await clientSession(box, 'claude', { cwd: web }).begin('web');
  await box.advance(3000);
  await session.shell('git merge -q main && git switch -qc next');
  await box.advance(3000);
  await session.prompt();
  expect(session.heard).toContain('AGENTS.md changed: read it again');
});
