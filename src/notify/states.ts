import { SECOND } from '../../streams/sensor.js';
import { statusOf } from '../harnesses/index.js';
import { isGateOpen } from '../sessions/delivery/gates.js';
import { mutedUntil } from '../sessions/mute.js';
import { isBudgetSpent, isWakeFailing } from '../sessions/policy.js';
import type { Awaiting, Session } from '../sessions/sessions.js';
import { isStalled } from '../sessions/wakes/wakes.js';
import type { Store } from '../store/store.js';
import { dropNeed, FRESH_FOR, markPassed, type Need, type NotedState, notedStates, noteNeed } from './needs.js';

const APPROVAL_TIMEOUT = 30 * SECOND;
const [WAKE_FAILED, BUDGET_SPENT] = [0, 1];

/** What the session's row suggests. It reads nothing, so an agent that is well costs the watcher nothing. */
function suspectedNeed(session: Session, now: number): Need | undefined {
  const { agentId, status, statusSince, headless } = session;
  if (headless) return undefined;
  if (status === 'permission' && statusSince !== null && now - statusSince > APPROVAL_TIMEOUT)
    return { agentId, kind: 'approval', episode: statusSince, text: approvalText(session) };
  if (mutedUntil(session, now)) return undefined;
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

const isStuck = (store: Store, session: Session): boolean =>
  !isGateOpen(session.agentId) && isStalled(store, session) && statusOf(session) === 'idle';

/** Asking the client costs a read, so it stops once the prompt has gone or has had its time to be told. */
function noteApproval(store: Store, session: Session, need: Need, noted: NotedState | undefined): void {
  if (noted?.passed) return;
  const passed = statusOf(session) !== 'permission';
  if (!noted) noteNeed(store, need, { passed });
  else if (passed || Date.now() - noted.at > FRESH_FOR.terminal) markPassed(store, noted.id);
}

function forget(store: Store, { wakes }: Session, { id, kind, episode, passed, toldAt }: NotedState): void {
  // A budget comes back a wake at a time, and is spent again at once. Until a human prompt, that is one stall.
  const mayRecur = kind === 'stall' && episode === BUDGET_SPENT && toldAt !== null && wakes !== '[]';
  if (!mayRecur) dropNeed(store, id);
  else if (!passed) markPassed(store, id);
}

/** Notes the approvals and stalls of these sessions, and forgets those that have passed. */
export function noteStates(store: Store, sessions: readonly Session[]): void {
  const [noted, now] = [notedStates(store), Date.now()];
  for (const session of sessions) {
    const suspected = suspectedNeed(session, now);
    const need = suspected?.kind === 'stall' && !isStuck(store, session) ? undefined : suspected;
    const own = noted.filter(({ agentId }) => agentId === session.agentId);
    const same = own.find(({ kind, episode }) => kind === need?.kind && episode === need.episode);
    if (need?.kind === 'approval') noteApproval(store, session, need, same);
    else if (need && !same) noteNeed(store, need);
    for (const other of own) if (other !== same) forget(store, session, other);
  }
}
