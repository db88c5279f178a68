import { ignoreElements, map, type Observable, tap, throttle, timer } from 'rxjs';
import { SECOND } from '../../../streams/sensor.js';
import type { AgentInWorktree } from '../../agents/agents.js';
import { type Change, type PeerChange, putPeerChanges } from '../../overlap/peer-changes.js';
import type { Workspace } from '../workspace.js';
import type { Party, PeerChange as Surveyed } from './overlaps.js';

type Survey = readonly Surveyed[];
type Group = Pick<PeerChange, 'party' | 'files'> & { by: Omit<Party, 'commit'>; reason: Change; worktrees: number[] };

interface Grouped {
  readonly groups: readonly Group[];
  readonly worktrees: readonly string[];
  readonly text: string;
}

// A survey has a change for each pair of worktrees, so it is grouped once and not once an agent.
const grouped = new WeakMap<Survey, Grouped>();

// Rewriting every agent's row costs the square of the fleet, so past a few worktrees it is done less often.
const PROMPT_GROUPS = 10;
const PAUSE_PER_GROUP = 400;
const MAX_PAUSE = 10 * SECOND;

/** Keeps what one agent is to know of its peers' changes up to date with the surveys. */
export function keepPeerChanges(workspace: Workspace, guard: boolean, surveys: Observable<Survey>): Observable<never> {
  const { host, store, agentId, worktree, attempt } = workspace;
  let kept: string | undefined;
  function keep({ groups, worktrees, text }: Grouped): void {
    if (text !== kept)
      putPeerChanges(store, agentId, { worktree, guard, worktrees, peerChanges: peerChangesFor(workspace, groups) });
    kept = text;
  }
  const pause = ({ groups }: Grouped): Observable<unknown> =>
    timer(Math.min(Math.max(0, groups.length - PROMPT_GROUPS) * PAUSE_PER_GROUP, MAX_PAUSE), host.scheduler);
  return surveys.pipe(
    map((surveyed) => grouped.get(surveyed) ?? group(surveyed)),
    throttle(pause, { trailing: true }),
    tap((latest) => attempt(() => keep(latest))),
    ignoreElements(),
  );
}

/** Most worktrees lack the same changes, which are then kept once. */
function group(surveyed: Survey): Grouped {
  const byKey = new Map<string, Group>();
  const worktrees = [...new Set(surveyed.map(({ worktree }) => worktree))];
  for (const { worktree, by, base, files } of surveyed) {
    // Once the trunk has been merged, its next change to the same file is news.
    const party = by.trunk ? `trunk ${base}` : by.worktree;
    const reason = { base, now: by.trunk ? { commit: by.commit } : { worktree: by.worktree } };
    const key = JSON.stringify([party, reason, files]);
    const one = byKey.get(key) ?? { party, by: steadyPartOf(by), worktrees: [], files, reason };
    one.worktrees.push(worktrees.indexOf(worktree));
    byKey.set(key, one);
  }
  const groups = [...byKey.values()];
  const result = { groups, worktrees, text: JSON.stringify([groups, worktrees]) };
  grouped.set(surveyed, result);
  return result;
}

/** Agents are listed in the order of their last hooks, and no hook or commit of theirs should rewrite every row. */
function steadyPartOf({ commit: _, agents, ...rest }: Party): Group['by'] {
  return { ...rest, agents: agents.toSorted((a, b) => a.id - b.id) };
}

/** Those that concern one agent: in any worktree, since it may read another's files by path. */
function peerChangesFor({ agentId, worktree: own }: AgentInWorktree, groups: readonly Group[]): PeerChange[] {
  return groups.flatMap(({ by, ...change }) => {
    const peers = by.agents.filter(({ id }) => id !== agentId);
    if (by.trunk) return { ...change, names: [`${by.branch}`] };
    if (peers.length === 0 || by.worktree === own) return [];
    return { ...change, names: peers.map(({ name }) => name), branch: by.branch };
  });
}
