import { HOUR } from '../../streams/sensor.js';
import { UNCOLLECTED } from '../mail/channels.js';
import { type Claimed, isClaimable } from '../mail/claims.js';
import { OF_AGENT, UNREAD, WAKES } from '../mail/mailbox.js';
import type { Store } from '../store/store.js';
import { hasWakingNotice } from './notices.js';
import { type Session, updateSession } from './sessions.js';

/** `addressed` is mail to the agent or its project, which is worth a turn even on a cold prompt cache. */
type WakeReason = 'addressed' | 'other';

/** What waits for this agent that is worth a model turn. It writes nothing. */
export function wakeReason(store: Store, agentId: number): WakeReason | undefined {
  const mail = store
    .all<Claimed & { addressed: number }>(
      `SELECT DISTINCT addressed, holder, iif(holder IS NULL, 0, claimed_at) AS claimedAt ${UNREAD}
       CROSS JOIN messages ON id = message_id WHERE ${OF_AGENT} AND ${WAKES}`,
      agentId,
    )
    .filter(isClaimable);
  if (mail.some(({ addressed }) => addressed)) return 'addressed';
  const onChannel = mail.length > 0 || store.get(`SELECT 1 ${UNCOLLECTED} AND ${WAKES} LIMIT 1`, agentId);
  return onChannel || hasWakingNotice(store, agentId) ? 'other' : undefined;
}

function recentWakes({ wakes }: Session): number[] {
  return (JSON.parse(wakes) as number[]).filter((at) => Date.now() - at < HOUR);
}

/** The budget counts the turns that attend caused in the last hour with no human prompt between them. */
export function isBudgetSpent(session: Session): boolean {
  return recentWakes(session).length >= session.wakeLimit;
}

export function spendWake(store: Store, session: Session): void {
  updateSession(store, session.agentId, { wakes: JSON.stringify([...recentWakes(session), Date.now()]) });
}
