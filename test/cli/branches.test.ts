import { describe, expect, it } from 'vitest';
import { landingOf } from '../../src/cli/branches/landing.ts';
import { prepared } from '../git/prepared.ts';
import { clientSession, NO_COOLDOWNS } from '../support/simulated/index.ts';

const price = (parameters, value) => `export function price(${parameters}) {\n  return ${value};\n}\n`;

/** Three branches that git merges cleanly, and that break in three ways. */
function threeBranches() {
  const box = prepared(`mkdir migrations; touch migrations/0002_orders.sql
    echo 'export function fetchUser(id) { return id; }' > users.js; printf '${price('cents', 'cents / 100')}' > price.js
    git add -A; git commit -qm shop
    for name in auth cart tax; do git worktree add -qb $name ../$name; echo $name > ../$name/migrations/0003_$name.sql; done
    sed -i.old s/fetchUser/loadUser/ ../auth/users.js; rm ../auth/users.js.old
    printf '${price('cents, rate', '(cents * rate) / 100')}' > ../tax/price.js
    printf "import { fetchUser } from './users.js';\\nimport { price } from './price.js';\\nprice(fetchUser(1));\\n" > ../cart/cart.js
    for name in auth cart tax; do git -C ../$name add -A; git -C ../$name commit -qm $name; done`);
  box.config(NO_COOLDOWNS);
  return box;
}

describe('attend branches', () => {
  it("does not take a branch for the trunk because the trunk's name ends in it", async () => {
    const box = prepared(
      'git branch release/next; git worktree add -qb next ../next; git -C ../next commit -q --allow-empty -m work',
    );
    box.config('sensors: { overlap: { trunk: release/next } }');
    expect((await box.json('branches')).order).toContain('next');
  });

  it('holds back what would break, and gives the all-clear once that is mended', async () => {
    const box = threeBranches();
    const { breaks } = await box.json('overlap --check');
    expect(breaks.map(({ kind, detail, renamedTo }) => `${kind} ${renamedTo ?? detail}`).sort()).toEqual([
      'call has too few arguments for (cents, rate)',
      ...Array(3).fill('number 0004'),
      'removed loadUser',
    ]);
    const before = await box.json('branches');
    expect([before.order.length, before.blocked.length]).toEqual([1, 2]);

    box.sh(`cd ../tax; git mv migrations/0003_tax.sql migrations/0004_tax.sql; git commit -qm number
      cd ../cart; git merge -q auth tax; git mv migrations/0003_cart.sql migrations/0005_cart.sql`);
    const merged = (await box.json('overlap --check')).breaks;
    expect(merged.map(({ kind }) => kind).sort()).toEqual(['call', 'removed']);
    box.write(
      '~/cart/cart.js',
      "import { loadUser } from './users.js';\nimport { price } from './price.js';\nprice(loadUser(1), 1.2);\n",
    );
    expect((await box.attend('branches')).out).toContain('cart waits for a commit of');
    box.sh('cd ../cart; git commit -qam mend');
    expect(await box.attend('overlap --check')).toMatchObject({ code: 0 });
    expect(await box.json('branches')).toMatchObject({ order: ['auth', 'tax', 'cart'], blocked: [] });
  });

  it("shows a worktree's agents, its standing and its last test", async () => {
    const box = threeBranches();
    box.program('npm', 'exit 1');
    box.sh('git commit -q --allow-empty -m later');
    const api = await clientSession(box, 'claude', { cwd: `${box.home}/auth` }).begin('api');
    await box.advance(2000);
    await api.shell('attend build -- npm test');
    const row = async () => (await box.json('branches')).branches.find(({ name }) => name === 'auth');
    expect(await row()).toMatchObject({
      agents: ['api'],
      uncommitted: 0,
      ahead: 1,
      behind: 1,
      pushed: false,
      tests: { code: 1, changedSince: false },
    });
    await box.advance(2000);
    box.write('~/auth/new.txt', 'more');
    expect(await row()).toMatchObject({ uncommitted: 1, tests: { changedSince: true } });
    expect((await box.json('recap')).outstanding.unmerged).toHaveLength(3);
  });
});

describe('the order of landing', () => {
  const branch = (name, others = '', more = {}) => ({
    name,
    obstacles: [],
    parents: [],
    clashes: [...others].map((other) => ({ other, what: 'conflict', adapts: false })),
    ...more,
  });

  it('lands the most branches that agree', () => {
    expect(landingOf([branch('a', 'bc'), branch('b', 'a'), branch('c', 'a')])).toEqual({
      order: ['b', 'c'],
      blocked: [{ branch: 'a', waitsFor: ['a fix for its conflict with b', 'a fix for its conflict with c'] }],
    });
  });

  it('holds back a branch that is built on a blocked one', () => {
    const { order, blocked } = landingOf([
      branch('a', '', { obstacles: ['a commit'] }),
      branch('b', '', { parents: ['a'] }),
    ]);
    expect([order, blocked.at(-1)]).toEqual([[], { branch: 'b', waitsFor: ['a, which it is built on'] }]);
  });
});

it('lands a branch that clashes only with one whose parent is blocked', () => {
  const clash = (other, adapts) => [{ other, what: 'conflict', adapts }];
  const { order } = landingOf([
    { name: 'a', obstacles: ['a commit'], parents: [], clashes: [] },
    { name: 'b', obstacles: [], parents: ['a'], clashes: clash('c', false) },
    { name: 'c', obstacles: [], parents: [], clashes: clash('b', true) },
  ]);
  expect(order).toEqual(['c']);
});
