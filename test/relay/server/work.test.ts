import { gunzipSync } from 'node:zlib';
import { connect } from '@nats-io/transport-node';
import { expect, it, onTestFinished } from 'vitest';
import { NO_COOLDOWNS, occurrences, until } from '../../support/sandbox.ts';
import { clientSession } from '../../support/session.ts';
import { query, watchersReady } from '../../support/watchers.ts';
import { linked, server } from './fleet.ts';

// Well under the overlap sensor's shortest poll.
const PROMPTLY = 8000;

it('carries changed paths and claims, and drops them at an unlink', async () => {
  const [laptop, build] = await linked(await server(), { laptop: [], build: [] });
  for (const box of [laptop, build]) box.config(NO_COOLDOWNS);
  laptop.write('src/db.ts', 'one');
  const web = await laptop.run('--agent web');
  const api = await clientSession(build).begin('api');
  await watchersReady(build);
  const notices = () => query(build, "SELECT text FROM notices WHERE text LIKE 'web@laptop also changed src/db.ts%'");

  await api.shell('mkdir src; echo two > src/db.ts');
  const line = 'api@build also changed src/db.ts (not checked)';
  await until(
    () => web.out.includes(line) && notices().length === 1,
    () => web.out + web.err,
    PROMPTLY,
  );

  laptop.sh('attend claim db --note renumbering --agent web');
  await until(() => build.json('claims').claims.length === 1);
  expect(build.attend('claim db/1.sql --agent api')).toMatchObject({
    code: 3,
    err: expect.stringMatching(/web@laptop .*renumbering/),
  });

  laptop.sh('attend unlink');
  await until(() => notices().length === 0, undefined, PROMPTLY);
  expect(build.attend('claim db/1.sql --agent api').code).toBe(0);
  expect(occurrences(web.out, line)).toBe(1);
});

it('sends claims and changed paths only to a machine that has the project, from when it has', async () => {
  const hub = await server();
  const [laptop, bank] = await linked(hub, { laptop: [], bank: [] });
  const listener = await connect({ servers: hub.url });
  onTestFinished(() => listener.close());
  const traffic = [];
  listener.subscribe('>', { callback: (_, { data }) => data[0] === 0x1f && traffic.push(`${gunzipSync(data)}`) });
  await listener.flush();
  bank.sh(
    'git clone -q . ~/core; cd ~/core; git remote set-url origin https://git.example/bank/core; attend begin ops',
  );
  laptop.write('merger.ts', 'one');
  await laptop.run('--agent web');
  laptop.sh('attend claim layoffs --agent web');
  await until(() => query(laptop, "SELECT 1 FROM own_changes WHERE changes LIKE '%merger%'").length);
  // Two more rounds of the relay show that it has read both.
  for (const word of ['first', 'second']) {
    laptop.sh(`attend doing ${word} --agent web`);
    await until(() => query(bank, `SELECT 1 FROM remote_agents WHERE state LIKE '%${word}%'`).length);
  }
  // Commands block this process, so the listener may not have read what the server has sent it.
  await listener.flush();
  expect(traffic.join()).toContain('second');
  expect(traffic.join()).not.toMatch(/merger|layoffs/);

  bank.sh('attend begin api');
  await until(() => bank.json('claims').claims.length === 1 && query(bank, 'SELECT 1 FROM remote_changes').length);
  expect(bank.json('claims').claims).toMatchObject([{ agent: 'web@laptop', glob: 'layoffs/**' }]);
});
