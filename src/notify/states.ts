import { SECOND } from '../../streams/sensor.js';
import { statusOf } from '../harnesses/index.js';
import { isGateOpen } from '../sessions/gates.js';
import { isBudgetSpent, isWakeFailing } from '../sessions/policy.js';
import type { Awaiting, Session } from '../sessions/sessions.js';
import { waitingFor } from '../sessions/wakes.js';
import type { Store } from '../store/store.js';
import { dropNeed, markPassed, type Need, notedStates, noteNeed } from './needs.js';

const APPROVAL_PATIENCE = 30 * SECOND;
const [WAKE_FAILED, BUDGET_SPENT] = [0, 1];

/** What the session's row suggests. It reads nothing, so an agent that is well costs the watcher nothing. */
function suspectedNeed(session: Session, now: number): Need | undefined {
  const { agentId, status, statusSince, headless } = session;
  if (headless) return undefined;
  if (status === 'permission' && statusSince !== null && now - statusSince > APPROVAL_PATIENCE)
    return { agentId, kind: 'approval', episode: statusSince, text: approvalText(session) };
  if (isWakeFailing(session, now))
    return { agentId, kind: 'stall', episode: WAKE_FAILED, text: 'has news, and did not wake' };
  if (isBudgetSpent(session, now))
    return { agentId, kind: 'stall', episode: BUDGET_SPENT, text: 'has news, and its wake budget is spent' };
  return undefined;
}

function approvalText({ awaiting }: Session): string {
  const { tool, program }: Partial<Awaiting> = JSON.parse(awaiting ?? '{}');
  return `awaits approval${tool ? ` for ${tool}` : ''}${program ? `: ${program}` : ''}`;
}

function isConfirmed(store: Store, session: Session, { kind, agentId }: Need): boolean {
  if (kind === 'approval') return statusOf(session) === 'permission';
  return !isGateOpen(agentId) && !!waitingFor(store, agentId).wake && statusOf(session) === 'idle';
}

/** Notes the approvals and stalls of these sessions, and forgets those that have passed. */
export function noteStates(store: Store, sessions: readonly Session[]): void {
  const [noted, now] = [notedStates(store), Date.now()];
  for (const session of sessions) {
    const suspected = suspectedNeed(session, now);
    const need = suspected && isConfirmed(store, session, suspected) ? suspected : undefined;
    const own = noted.filter(({ agentId }) => agentId === session.agentId);
    const same = own.find(({ kind, episode }) => kind === need?.kind && episode === need.episode);
    if (need && !same) noteNeed(store, need);
    for (const { id, kind, episode, passed, toldAt } of own.filter((other) => other !== same)) {
      // A budget comes back a wake at a time, and is spent again at once. Until a human prompt, that is one stall.
      const mayRecur = kind === 'stall' && episode === BUDGET_SPENT && toldAt !== null && session.wakes !== '[]';
      if (!mayRecur) dropNeed(store, id);
      else if (!passed) markPassed(store, id);
    }
  }
}
