import { messageOf } from '../../streams/format.js';
import { sessionlessEnvironment } from '../harnesses/index.js';
import { mayBeSandboxed } from '../sessions/agents/user-terminal.js';
import { mayTakeOver } from '../store/leases.js';
import type { Store } from '../store/store.js';
import { logFailure } from '../system/failure-log.js';
import { statOf } from '../system/files.js';
import { buildOf, entryFile } from '../system/installation.js';
import { startDetached } from '../system/processes/detached.js';
import { stampOf } from '../system/processes/process-identity.js';
import { linkPath, relayState, updateRelay } from './relay-state.js';

const SANDBOX_VARIABLES = ['CODEX_SANDBOX', 'CODEX_SANDBOX_NETWORK_DISABLED', 'SANDBOX_RUNTIME'];

/** On a linked machine, launches the relay unless one runs that is at least as new as this build. It never throws. */
export function ensureRelay(store: Store, command = entryFile): void {
  try {
    const build = statOf(linkPath()) && buildOf(command());
    if (!build || !mayTakeOver(relayState(store), build)) return;
    // There it would hold the lease and have no network. The session's next hook runs outside.
    if (SANDBOX_VARIABLES.some((name) => process.env[name]) || mayBeSandboxed(store)) return;
    store.write(() => mayTakeOver(relayState(store), build) && launch(store, build, command()));
  } catch (error) {
    logFailure('relay', `cannot start: ${messageOf(error)}`);
  }
}

function launch(store: Store, build: string, command: string): void {
  const pid = startDetached(command, ['relay'], sessionlessEnvironment());
  if (pid) updateRelay(store, { process: stampOf(pid), build, beatAt: Date.now(), connected: 0, problem: null });
}
