import { sessionlessEnvironment } from '../harnesses/index.js';
import { leaseOf, mayTakeOver, putLease } from '../store/leases.js';
import type { Store } from '../store/store.js';
import { isPrivateFolder } from '../system/files.js';
import { entryFile, installedBuild } from '../system/installation.js';
import { startDetached } from '../system/processes/detached.js';
import { stampOf } from '../system/processes/process-identity.js';

/** Launches the project's watcher, unless one runs that is at least as new as this build. */
export function ensureWatcher(store: Store, project: string | null): void {
  const build = installedBuild();
  if (!build || !project || !mayTakeOver(leaseOf(store, project), build)) return;
  // The lease is taken in the child's name at once, so that the hooks that come while it starts launch no second one.
  store.write(() => {
    const lease = leaseOf(store, project);
    if (!mayTakeOver(lease, build)) return;
    const pid = startDetached(entryFile(), ['watcher', project], sessionlessEnvironment());
    // A new container may get the namespace id of one that was killed, and with it slots that it does not have.
    const slots = lease?.slots && isPrivateFolder(lease.slots) ? lease.slots : null;
    if (pid) putLease(store, project, { process: stampOf(pid), build, slots });
  });
}
