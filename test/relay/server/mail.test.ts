import { expect, it } from 'vitest';
import { until } from '../../support/sandbox.ts';
import { query } from '../../support/watchers.ts';
import { linked, server } from './fleet.ts';

const inboxOf = (box, agent) => box.attend(`inbox --agent ${agent}`).out;
const arrives = (box, agent, text) =>
  until(
    () => inboxOf(box, agent).includes(text),
    () => `${inboxOf(box, agent)}${box.sh('attend link; cat ~/.local/state/attend/failures.log || true')}`,
  );

it('carries a message, its read receipt and its reply', async () => {
  const [laptop, build] = await linked(await server(), { laptop: ['web'], build: ['api'] });
  expect(laptop.json('send --agent web --to api hello').recipients).toEqual([
    { name: 'api@build', machine: 'build', live: false, wakeBudgetSpent: false },
  ]);
  await arrives(build, 'api', 'hello');
  expect(build.attend('attention --agent api').out).toContain('web@laptop');
  await until(() => laptop.attend('inbox --sent --agent web').out.includes('read by api@build'));

  build.sh('attend reply --agent api done');
  await arrives(laptop, 'web', 're inbox:1');
  await until(() => laptop.json('link').waiting + build.json('link').waiting === 0);
});

it("ends an asker's wait with an answer from another machine, also after a rename", async () => {
  const [laptop, build] = await linked(await server(), { laptop: ['web'], build: ['api'] });
  const asking = laptop.start('ask --agent web --to api@build --wait 1m ready?');
  await arrives(build, 'api', 'ready?');
  build.sh(`attend attention --agent api`);
  query(build, "UPDATE agents SET name = 'orders', key = 'orders' WHERE name = 'api'");
  build.sh('attend reply --agent orders yes');
  expect(await asking.exited).toBe(0);
  expect(asking.out).toMatch(/message from orders@build .*: yes/);
});
