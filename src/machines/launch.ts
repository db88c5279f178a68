import { messageOf } from '../../streams/format.js';
import { SECOND } from '../../streams/sensor.js';
import { mayBeSandboxed } from '../agents/user-terminal.js';
import { isSandboxed, sessionlessEnvironment } from '../clients/index.js';
import { logFailure } from '../host/failure-log.js';
import { eventually } from '../host/host.js';
import { isAlive } from '../host/stamps.js';
import { ring } from '../store/bells.js';
import { ensureDaemon, heldLease, RELAY } from '../store/leases.js';
import type { Store } from '../store/store.js';
import { BusyStoreError } from '../store/store-error.js';
import { isReachable, linkedMachines } from './machines.js';
import { isLinked, relayState, updateRelay } from './relay-state.js';

/** On a linked machine, launches the relay unless one runs that is at least as new as this build. It never throws. */
export function ensureRelay(store: Store): void {
  try {
    // In a sandbox it would hold the lease and have no network. The session's next hook runs outside.
    if (!isLinked(store.host) || isSandboxed(store.host)) return;
    ensureDaemon(store, RELAY, () => {
      if (mayBeSandboxed(store)) return undefined;
      updateRelay(store, { connected: 0, problem: null });
      return sessionlessEnvironment(store.host);
    });
  } catch (error) {
    // A hook waits only a moment for the store, and the next hook or command tries again.
    if (!(error instanceof BusyStoreError)) logFailure(store.host, 'relay', `cannot start: ${messageOf(error)}`);
  }
}

/** Lets a relay that has just started connect and hear from the others, so that what is reported is not out of date. */
export async function awaitRelay(store: Store): Promise<void> {
  function isStarting(): boolean {
    const relay = relayState(store);
    return !!heldLease(store, RELAY) && !relay?.connected && !relay?.problem;
  }
  if (!isStarting()) return;
  await eventually(store.host, () => !isStarting(), 5 * SECOND);
  if (relayState(store)?.connected)
    await eventually(store.host, () => linkedMachines(store).every((one) => isReachable(store.host, one)), SECOND);
}

/** A relay ends once it sees that the link's file has changed. */
export async function dismissRelay(store: Store): Promise<void> {
  const stamp = heldLease(store, RELAY)?.process ?? '';
  ring(store.host, 'presence');
  await eventually(store.host, () => !isAlive(store.host, stamp), 5 * SECOND);
}
