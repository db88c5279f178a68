import { setTimeout } from 'node:timers/promises';
import { SECOND } from '../../streams/sensor.js';
import { ring } from '../store/doorbell.js';
import { isHeld } from '../store/leases.js';
import type { Store } from '../store/store.js';
import { isAlive } from '../system/processes/process-identity.js';
import { isReachable, linkedMachines } from './machines.js';
import { relayState } from './relay-state.js';

/** Lets a relay that has just started connect and hear from the others, so that what is reported is not out of date. */
export async function awaitRelay(store: Store): Promise<void> {
  function isStarting(): boolean {
    const relay = relayState(store);
    return isHeld(relay) && !relay.connected && !relay.problem;
  }
  if (!isStarting()) return;
  await eventually(() => !isStarting(), 5 * SECOND);
  if (relayState(store)?.connected) await eventually(() => linkedMachines(store).every(isReachable), SECOND);
}

/** A relay ends once it sees that the link's file has changed. */
export async function dismissRelay(store: Store): Promise<void> {
  const { process: stamp = '' } = relayState(store) ?? {};
  ring('presence');
  await eventually(() => !isAlive(stamp), 5 * SECOND);
}

/** Gives up silently: whoever looks next sees how things stand. */
async function eventually(condition: () => boolean, limit: number): Promise<void> {
  for (const end = performance.now() + limit; !condition() && performance.now() < end; ) await setTimeout(20);
}
