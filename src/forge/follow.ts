// Keeps the store's list of branches in step with the local repository.
import { DAY, MINUTE } from '../../streams/sensor.js';
import { afterPush } from '../../streams/sensors/forge-events.js';
import { ring } from '../store/bells.js';
import type { Store } from '../store/store.js';
import { type BranchRow, branchesWhere, branchRows, putBranch, saveKnown } from './branches.js';
import { dropOutdatedNews } from './news.js';
import type { PushedBranch } from './pushed-branches.js';
import { pusherOf, pushingCommands } from './pushers.js';

// A hook tells of a push only once the whole command has ended.
const PUSHER_SOUGHT_FOR = 10 * MINUTE;

/** A push from before `watchingSince` that no agent made is history. A new push withdraws what was said of the one before. */
export function noteBranches(
  store: Store,
  project: string,
  branches: readonly PushedBranch[],
  watchingSince: number,
): void {
  const now = store.host.now();
  const rows = new Map(branchRows(store, project).map((row) => [row.key, row]));
  const isNewPush = ({ key, push }: PushedBranch): boolean =>
    !!push && (rows.get(key)?.pushedAt !== push.at || rows.get(key)?.pushedCommit !== push.commit);
  const relevant = branches.filter(
    ({ key, worktree, push }) => rows.has(key) || worktree || now - (push?.at ?? 0) < DAY,
  );
  const sought = relevant.filter((branch) => isNewPush(branch) || now - (branch.push?.at ?? 0) < PUSHER_SOUGHT_FOR);
  const commands =
    sought.length > 0 ? pushingCommands(store, project, Math.min(...sought.map(({ push }) => push?.at ?? now))) : [];

  function rowOf(branch: PushedBranch): Omit<BranchRow, 'id' | 'readAt'> {
    const { key, name, worktree, push } = branch;
    const row = rows.get(key);
    const pusher = push && sought.includes(branch) ? pusherOf(commands, branch, push, branches) : undefined;
    const agentId = pusher ?? (isNewPush(branch) && worktree ? null : (row?.agentId ?? null));
    const isFresh = !!push && (pusher !== undefined || push.at >= watchingSince);
    const since = row?.readAt ? row.since : Math.min(row?.since ?? now, isFresh ? push.at : now);
    const pushed = {
      pushedCommit: push?.commit ?? row?.pushedCommit ?? null,
      pushedAt: push?.at ?? row?.pushedAt ?? null,
    };
    return {
      project,
      key,
      name,
      worktree,
      agentId,
      since,
      ...pushed,
      changedAt: !row || isNewPush(branch) ? now : row.changedAt,
    };
  }

  const left = [...rows.values()].filter(
    ({ key, worktree }) => worktree && !relevant.some((branch) => branch.key === key),
  );
  const isChanged = (wanted: Omit<BranchRow, 'id' | 'readAt'>): boolean =>
    Object.entries(wanted).some(([field, value]) => rows.get(wanted.key)?.[field as keyof BranchRow] !== value);
  const changed = [...relevant.map(rowOf).filter(isChanged), ...left.map((row) => ({ ...row, worktree: null }))];
  if (changed.length === 0) return;
  store.write(() => {
    for (const branch of changed) putBranch(store, branch);
    for (const { key, push } of relevant.filter(isNewPush)) {
      const [stored] = branchesWhere(store, 'id', rows.get(key)?.id ?? 0);
      // The forge may have been read since, and know of a later commit.
      if (!stored?.known || !push?.commit || (stored.readAt ?? 0) > push.at + MINUTE) continue;
      const known = afterPush(stored.known, push.commit);
      saveKnown(store, stored.id, known, stored);
      dropOutdatedNews(store, stored.id, known);
    }
  });
  ring(store.host, 'forge', project);
}
