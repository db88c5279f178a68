import { join } from 'node:path';
import { leaseOf } from '../../store/leases.js';
import type { Store } from '../../store/store.js';
import { isPrivateFolder, listFolder } from '../../system/files.js';
import type { Agent } from '../agents/agents.js';

/** The payloads that launchers have left, and that the store does not reflect yet. */
export function filledSlots(store: Store, project: string | null): { agentId: number; path: string }[] {
  const folder = leaseOf(store, project ?? '')?.slots;
  return folder && isPrivateFolder(folder)
    ? listFolder(folder).map((name) => ({ agentId: Number(name), path: join(folder, name) }))
    : [];
}

/** Its stored state is a hook behind. Call under the write lock: a slot is emptied before the commit. */
export const isHookPending = (store: Store, { id, project }: Agent): boolean =>
  filledSlots(store, project).some(({ agentId }) => agentId === id);
