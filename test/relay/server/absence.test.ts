import { rmSync } from 'node:fs';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { expect, it, onTestFinished } from 'vitest';
import { decode, packetSchema } from '../../../src/relay/wire.ts';
import { relayPid } from '../../support/nats.ts';
import { removeInUse, until } from '../../support/sandbox.ts';
import { query } from '../../support/watchers.ts';
import { arrivedAt, isConnected, killRelay, outboxOf, readAll, stateOf, wipe } from './chaos/faults.ts';
import { linked, server } from './fleet.ts';

async function pair() {
  const node = await server();
  const [laptop, build] = await linked(node, { laptop: ['web'], build: ['api'] });
  const eventually = (condition) => until(condition, () => `${condition}${stateOf(laptop)}${stateOf(build)}`, 90_000);
  return { node, laptop, build, eventually };
}

async function connectTo({ url }) {
  const connection = await connect({ servers: url });
  onTestFinished(() => connection.close());
  return connection;
}

const texts = (box, agent) => readAll(box, agent).map(({ content }) => content);
const isPosted = (box, count) => outboxOf(box).filter(({ postedAt }) => postedAt).length === count;

it('shows a silent machine as unreachable within 30 s, and keeps its mail until it speaks again', async () => {
  const { laptop, build, eventually } = await pair();
  const seen = () => laptop.json('link').machines[0];
  // Its connection stays open, as when a lid is closed.
  const pid = relayPid(build);
  process.kill(pid, 'SIGSTOP');
  try {
    const silentSince = Date.now();
    laptop.sh('attend send --agent web --to api one');
    await expect.poll(() => seen().state, { interval: 1000, timeout: 40_000 }).toBe('unreachable');
    expect(Date.now() - silentSince).toBeLessThan(30_000);
    expect(laptop.json('send --agent web --to api two').recipients).toMatchObject([{ unreachable: true }]);
    expect(seen().waiting).toBe(2);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await eventually(() => seen().state === 'reachable' && seen().waiting === 0);
  expect(texts(build, 'api')).toEqual(['one', 'two']);
});

it('carries mail and its answer between two machines that are never on at once, also across a wipe', async () => {
  const { node, laptop, build, eventually } = await pair();
  await killRelay(build);
  laptop.sh('attend send --agent web --to api one');
  await eventually(() => isPosted(laptop, 1));
  await killRelay(laptop);
  await wipe([node]);
  laptop.sh('attend send --agent web --to api two');
  await eventually(() => isPosted(laptop, 2));
  await killRelay(laptop);

  const connection = await connectTo(node);
  const receipts = new Set();
  connection.subscribe('attend.to.laptop', {
    callback(_, { data }) {
      for (const id of decode(packetSchema, data).taken) receipts.add(id);
    },
  });
  await connection.flush();
  build.sh('attend whoami');
  await eventually(() => receipts.size === 2);
  expect(texts(build, 'api')).toEqual(['one', 'two']);
  build.sh('attend reply --agent api three');
  // Two read receipts and the reply.
  await eventually(() => isPosted(build, 3));
  await killRelay(build);

  laptop.sh('attend whoami');
  await eventually(() => arrivedAt(laptop) === 1 && outboxOf(laptop).length === 0);
  expect(texts(laptop, 'web')).toEqual(['three']);
});

it('posts again what the server acknowledged and then lost, and lets nothing overtake it', async () => {
  const { node, laptop, build, eventually } = await pair();
  await killRelay(build);
  laptop.sh('attend send --agent web --to api one');
  await eventually(() => isPosted(laptop, 1));
  await (await jetstreamManager(await connectTo(node))).streams.purge('attend');
  laptop.sh('attend send --agent web --to api two');
  build.sh('attend whoami');
  await eventually(() => outboxOf(laptop).length === 0 && arrivedAt(build) >= 2);
  expect(texts(build, 'api')).toEqual(['one', 'two']);
});

it("goes on after the sender's store is replaced, though its messages have the old numbers", async () => {
  const { laptop, build, eventually } = await pair();
  laptop.sh('attend send --agent web --to api before');
  await eventually(() => arrivedAt(build) === 1);
  await removeInUse(laptop.state);
  laptop.sh('attend whoami --agent web');
  await eventually(() => query(laptop, "SELECT 1 FROM remote_agents WHERE name = 'api'").length === 1);
  laptop.sh('attend send --agent web --to api after');
  await eventually(() => arrivedAt(build) === 2);
  expect(texts(build, 'api')).toEqual(['before', 'after']);
  build.sh('attend reply --agent api noted');
  await eventually(() => arrivedAt(laptop) === 1);
  expect(texts(laptop, 'web')).toEqual(['noted']);
});

it("gives waiting mail to the agent of that name after the receiver's store is replaced", async () => {
  const { laptop, build, eventually } = await pair();
  laptop.sh('attend send --agent web --to api before');
  await eventually(() => arrivedAt(build) === 1 && outboxOf(laptop).length === 0);
  await killRelay(build);
  laptop.sh('attend send --agent web --to api one; attend send --agent web --to api two');
  rmSync(build.state, { recursive: true });
  // The first of these gets the number that api had.
  build.sh('mv ~/.config/attend ~/aside; attend whoami --agent docs; attend whoami --agent api');
  build.sh('mv ~/aside ~/.config/attend; attend whoami');
  await eventually(() => isConnected(build) && arrivedAt(build) === 2 && outboxOf(laptop).length === 0);
  expect(texts(build, 'api')).toEqual(['one', 'two']);
  expect(texts(build, 'docs')).toEqual([]);
});

it('tells the sender when a replaced store no longer has the agent', async () => {
  const { laptop, build } = await pair();
  await killRelay(build);
  laptop.sh('attend send --agent web --to api one');
  rmSync(build.state, { recursive: true });
  build.sh('attend whoami --agent docs');
  await expect.poll(() => texts(laptop, 'web').join()).toContain('did not reach api@build: build has no such agent');
});
