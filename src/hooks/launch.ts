import { sessionlessEnvironment } from '../harnesses/index.js';
import { leaseOf, mayTakeOver, putLease } from '../store/leases.js';
import type { Store } from '../store/store.js';
import { logFailure } from '../system/failure-log.js';
import { isPrivateFolder } from '../system/files.js';
import { entryFile, installedBuild } from '../system/installation.js';
import { stampOf } from '../system/processes/process-identity.js';

/** Launches the project's watcher, unless one runs that is at least as new as this build. */
export function ensureWatcher(store: Store, project: string | null): void {
  const build = installedBuild();
  if (!build || !project || !mayTakeOver(leaseOf(store, project), build)) return;
  const { spawn } = process.getBuiltinModule('node:child_process');
  // The lease is taken in the child's name at once, so that the hooks that come while it starts launch no second one.
  store.write(() => {
    const lease = leaseOf(store, project);
    if (!mayTakeOver(lease, build)) return;
    // A child that inherited the hook's stdio would stall the turn.
    const child = spawn(process.execPath, [entryFile(), 'watcher', project], {
      cwd: '/',
      env: sessionlessEnvironment(),
      detached: true,
      stdio: 'ignore',
    });
    child.on('error', ({ message }) => logFailure('watcher', `cannot start: ${message}`)).unref();
    // A new container may get the namespace id of one that was killed, and with it slots that it does not have.
    const slots = lease?.slots && isPrivateFolder(lease.slots) ? lease.slots : null;
    if (child.pid) putLease(store, project, { process: stampOf(child.pid), build, slots });
  });
}
