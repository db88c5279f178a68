import { natsServer } from '../support/nats.ts';
import { until } from '../support/sandbox.ts';
import { inSandbox } from './measure.ts';

export function inSandboxes(count, work, boxes = []) {
  return count === 0 ? work(boxes) : inSandbox((box) => inSandboxes(count - 1, work, [...boxes, box]));
}

export async function withServer(work) {
  const server = await natsServer();
  return work(server).finally(server.kill);
}

/** The machines are named m0, m1 and so on. */
export async function linkAll({ url }, boxes) {
  for (const [i, box] of boxes.entries()) box.sh(`attend link ${url} --name m${i}`);
  const reachable = (box) => box.json('link').machines.filter(({ state }) => state === 'reachable');
  for (const box of boxes) await until(() => reachable(box).length === boxes.length - 1);
}
