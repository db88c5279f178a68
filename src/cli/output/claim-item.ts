import type { Claim } from '../../sharing/claims/standing.js';

/** A claim as `--json` has it. */
export function claimItem({
  glob,
  agent,
  worktree,
  note,
  since,
  until,
  machine,
}: Claim): Omit<Claim, 'id' | 'agentId'> {
  return { glob, agent, worktree, note: note || null, since, until, ...(machine && { machine }) };
}
