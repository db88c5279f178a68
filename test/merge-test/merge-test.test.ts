import { existsSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { contentsOf, prepared } from '../git/prepared.ts';
import { clientSession, NO_COOLDOWNS } from '../support/simulated/index.ts';

const CONFIG =
  'sensors: { git: { enabled: false }, processes: { enabled: false }, merge-test: { command: [sh, test.sh], setup: [sh, setup.sh] } }\n';

/** api changes the unit, and web adds a test that expects the old one. */
function shop(config = CONFIG) {
  const box = prepared(`echo cents > unit; echo 1 > package-lock.json; mkdir tests; echo true > tests/a
    echo 'echo setup >> ~/runs; mkdir -p installed; touch installed/one' > setup.sh
    echo 'echo test >> ~/runs; test -e installed/one && test ! -e built && touch built || exit 9; for t in tests/*; do sh $t || exit 1; done' > test.sh
    git add -A; git commit -qm shop; git worktree add -qb auth ../api; git worktree add -qb cart ../web`);
  box.config(NO_COOLDOWNS + config);
  box.write('~/api/unit', 'dollars\n');
  box.write('~/web/tests/cart', "grep -q cents unit || { echo 'Error: cart total'; exit 1; }\n");
  const runs = (what) => `${readFileSync(`${box.home}/runs`)}`.split('\n').filter((line) => line === what).length;
  return { box, runs };
}

it('finds a pair that fails only together, remembers each tree, and writes nothing in the repository', async () => {
  const { box, runs } = shop();
  const before = contentsOf(box.repo);
  const { code, out } = await box.attend('overlap --check --test');
  expect([code, out]).toEqual([3, expect.stringMatching(/each pass sh test.sh, but fail together: Error: cart total/)]);
  expect(contentsOf(box.repo)).toEqual(before);
  const counts = [runs('setup'), runs('test')];
  expect((await box.attend('overlap --check --test')).code).toBe(3);
  expect([runs('setup'), runs('test')]).toEqual([1, counts[1]]);

  box.write('~/web/tests/cart', 'test -e unit\n');
  box.write('~/web/package-lock.json', '2\n');
  expect(await box.attend('overlap --check')).toMatchObject({
    code: 1,
    err: expect.stringContaining('have changed since'),
  });
  expect(await box.attend('overlap --check --test')).toMatchObject({ code: 0, out: 'No conflicts found.\n' });
  expect([runs('setup'), runs('test')]).toEqual([2, counts[1] + 1]);
});

it('leaves out a side that is red alone', async () => {
  const { box } = shop();
  box.write('~/api/tests/unfinished', 'false\n');
  expect(await box.attend('overlap --check --test')).toMatchObject({
    code: 0,
    err: expect.stringContaining('api fails sh test.sh by itself'),
  });
});

it('tries a setup again that failed for a passing cause', async () => {
  const { box } = shop(CONFIG.replace('[sh, setup.sh]', "[sh, -c, 'test -e ~/online && sh setup.sh']"));
  expect((await box.attend('overlap --check --test')).code).toBe(1);
  box.write('~/online', '');
  expect((await box.attend('overlap --check --test')).code).toBe(3);
});

it('tells both agents once the work is still', async () => {
  const { box } = shop();
  const web = await clientSession(box, 'claude', { cwd: `${box.home}/web` }).begin('web');
  const api = await clientSession(box, 'claude', { cwd: `${box.home}/api` }).begin('api');
  await box.advance(35_000);
  for (const session of [web, api]) await session.prompt();
  expect(web.heard).toContain(
    "your work and api's (branch auth) each pass sh test.sh, but fail together: Error: cart total",
  );
  expect([web, api].filter(({ heard }) => heard.includes('You should adapt'))).toHaveLength(1);
});

it("does not run a project's command before it is trusted", async () => {
  const { box } = shop('');
  expect(await box.attend('overlap --test')).toMatchObject({
    code: 2,
    err: expect.stringContaining('needs a command'),
  });
  box.write('.attend.yaml', CONFIG);
  await clientSession(box).begin('lead');
  await box.advance(35_000);
  expect((await box.attend('overlap --test')).err).toContain('trust');
  expect(existsSync(`${box.home}/runs`)).toBe(false);
  await box.attend('config trust');
  expect((await box.attend('overlap --check --test')).code).toBe(3);
});

it('names a command that is not installed', async () => {
  const { box } = shop('sensors: { merge-test: { command: [no-such-runner] } }\n');
  expect(await box.attend('overlap --check --test')).toMatchObject({
    code: 1,
    err: expect.stringContaining('no-such-runner is not installed'),
  });
});

it('clears a mended break whose other side has no agent', async () => {
  const { box } = shop();
  expect((await box.attend('overlap --check --test')).code).toBe(3);
  box.write('~/web/tests/cart', 'test -e unit\n');
  await clientSession(box, 'claude', { cwd: `${box.home}/web` }).begin('web');
  await box.advance(35_000);
  expect((await box.json('branches')).branches.flatMap(({ breaks }) => breaks)).toEqual([]);
});
