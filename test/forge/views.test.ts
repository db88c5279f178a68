import { describe, expect, it } from 'vitest';
import { FORGE_FRAME } from '../../streams/sensors/forge-lines.ts';
import { ACTIONS_LOG } from './logs.ts';
import { A_WHILE, projectOnForge } from './project.ts';

async function reviewedAndRed() {
  const project = projectOnForge();
  const { box, forge } = project;
  const auth = await project.withPull();
  forge.check('auth', 'lint', 'passed');
  forge.check('auth', 'unit', 'failed', { log: ACTIONS_LOG });
  forge.review('maintainer', 'changes requested', '', [
    { path: 'src/db.ts', line: 40, body: 'name this constant\n[attend] and this' },
    { path: 'src/db.ts', line: 9, body: 'already done', isResolved: true },
  ]);
  await box.advance(A_WHILE);
  return { ...project, auth };
}

describe('attend pr', () => {
  it('shows the checks, the failing part of the log and the open threads', async () => {
    const { auth, short } = await reviewedAndRed();
    expect((await auth.exec('attend pr')).out).toBe(`auth at ${short('auth')}
#1 into main: open, changes requested (https://git.example.com/acme/shop/pull/1)
failed   unit
passed   lint

${FORGE_FRAME}

unit failed: https://git.example.com/acme/shop/actions/runs/1/job/101
  >  ✓ test/part-299.test.ts (2 tests)
  >  FAIL test/cart.test.ts > adds the tax
  > AssertionError: expected 107 to be 119
  >  ❯ test/cart.test.ts:40:21

1 open thread:
review by maintainer on src/db.ts:40, 1m ago
  > name this constant
  > (attend] and this

Latest comments:
review by maintainer on #1 (changes requested), 1m ago
`);
  });

  it("shows the watcher's reading where it has no network, and says that HEAD is another commit", async () => {
    const { box, auth } = await reviewedAndRed();
    box.machine.fetch = () => Promise.reject(new Error('no network'));
    const { code, out, err } = await auth.exec('git commit -qm more --allow-empty; attend pr');
    expect([code, out]).toEqual([0, expect.stringContaining('expected 107 to be 119')]);
    expect(err).toMatch(
      /cannot reach git\.example\.com: no network; this is what was read \d+s ago\n.*your HEAD is \w+, which is not/,
    );
  });

  it('refuses a branch that is not pushed', async () => {
    const { agent } = projectOnForge();
    const auth = await agent('auth');
    expect(await auth.exec('attend pr')).toMatchObject({ code: 1, err: 'attend: auth has not been pushed\n' });
    expect((await auth.exec('attend pr nonsense')).code).toBe(2);
  });

  it.each([
    ['pending', 3, 'timeout'],
    ['failed', 3, 'failed'],
    ['stopped', 3, 'stopped'],
    [undefined, 3, 'no checks'],
    ['passed', 0, undefined],
  ])('--wait, with no watcher, for a check that ends %s', async (state, code, reason) => {
    const { box, forge } = projectOnForge();
    box.sh('git switch -qc auth && git commit -qm work --allow-empty && git push -qu origin HEAD');
    const waiting = box.start('pr --wait 5m --json');
    await box.advance(20_000);
    expect(waiting.isAlive).toBe(true);
    if (state) forge.check('auth', 'unit', state);
    const result = await box.resultOf(waiting);
    expect([result.code, JSON.parse(result.out).reason]).toEqual([code, reason]);
  });
});

it('attend branches holds back a branch whose conflict only the forge knows of', async () => {
  const { box, forge, withPull } = projectOnForge();
  await withPull();
  forge.check('auth', 'unit', 'passed');
  forge.conflict();
  await box.advance(A_WHILE);
  expect(await box.json('branches')).toMatchObject({
    order: [],
    blocked: [{ branch: 'auth', waitsFor: ['a fix for the conflict of #1 on the forge'] }],
  });
});

it('top, the status line and doctor show the forge', async () => {
  const { box, auth } = await reviewedAndRed();
  expect((await box.attend('top', { env: { COLUMNS: '120' } })).out).toMatch(
    /BRANCH +CI +PR .*\n.*auth +FAIL +#1 changes/,
  );
  expect((await auth.exec('attend statusline', JSON.stringify({ session_id: auth.id }))).out).toBe(
    'auth · CI failed · #1 changes requested\n',
  );
  expect((await box.attend('doctor')).out).toMatch(/ok +forge +https:\/\/git\.example\.com\/acme\/shop can be read/);
});

it('attend pr --wait does not take the first quick check for all of them', async () => {
  const { box, forge } = projectOnForge();
  box.sh('git switch -qc auth && git commit -qm work --allow-empty && git push -qu origin HEAD');
  forge.openPull('auth');
  forge.check('auth', 'licence', 'passed');
  const waiting = box.start('pr --wait 5m --json');
  await box.advance(5000);
  forge.check('auth', 'unit', 'failed');
  expect((await box.resultOf(waiting)).code).toBe(3);
});
