import { relative } from 'node:path';
import { someOf } from '../../../streams/format.js';
import type { Post } from '../../sessions/agents.js';
import type { Stake } from '../../stakes/stakes.js';
import type { Stake as Surveyed } from './survey.js';

/** What a survey found, as it concerns one agent: in any worktree, since it may read another's files by path. */
export function stakesFor({ agentId, worktree: own }: Post, surveyed: readonly Surveyed[]): Stake[] {
  const stakes = new Map<string, Stake & { worktrees: string[] }>();
  for (const { worktree, by, base, files } of surveyed) {
    const peers = by.agents.filter(({ id }) => id !== agentId);
    const isOwnWork = !by.trunk && (peers.length === 0 || by.worktree === own);
    if (isOwnWork) continue;
    // Once the trunk has been merged, its next change to the same file is news.
    const party = by.trunk ? `trunk ${base}` : by.worktree;
    const where = `worktree ${relative(own, by.worktree)}${by.branch ? `, branch ${by.branch}` : ''}`;
    const who = by.trunk ? `${by.branch}` : `${someOf(peers.map(({ name }) => name))} (${where})`;
    const reason = { base, now: by.trunk ? { commit: by.commit } : { worktree: by.worktree } };
    // Most worktrees lack the same changes, which are then kept once.
    const key = JSON.stringify([party, reason, files]);
    const stake = stakes.get(key) ?? { party, who, worktrees: [], files, reason };
    stake.worktrees.push(worktree);
    stakes.set(key, stake);
  }
  return [...stakes.values()];
}
