import { onTestFinished } from 'vitest';
import { natsServer, stopRelay } from '../../support/nats.ts';
import { createSandbox, until } from '../../support/sandbox.ts';
import { stopWatchers } from '../../support/watchers.ts';

export async function server(flags) {
  const running = await natsServer(flags);
  onTestFinished(running.kill);
  return running;
}

/** A home of its own, with a clone of the same project as every other. */
export function machine() {
  const box = createSandbox();
  box.sh('git remote add origin https://git.example/acme/shop.git');
  onTestFinished(async () => {
    await stopRelay(box);
    await box.stop();
    await stopWatchers(box);
  });
  return box;
}

/** Links a new machine for each key. It has the agents that are listed, and all know of each other. */
export async function linked({ url }, agentsByMachine) {
  const boxes = Object.entries(agentsByMachine).map(([name, agents]) => {
    const box = machine();
    for (const agent of agents) box.sh(`attend whoami --agent ${agent}`);
    box.sh(`attend link ${url} --name ${name}`);
    return box;
  });
  const reachable = (box) => box.json('link').machines.filter(({ state }) => state === 'reachable');
  for (const box of boxes) await until(() => reachable(box).length >= boxes.length - 1);
  return boxes;
}
