import type { Harness } from '../harnesses/harness.js';
import type { Answer, HookEvent } from '../harnesses/hook-event.js';
import { type Delivery, gather } from '../sessions/delivery.js';
import { type Session, sessionOf, updateSession } from '../sessions/sessions.js';
import { isBudgetSpent, spendWake, wakeReason } from '../sessions/wakes.js';
import { ring } from '../store/doorbell.js';
import type { Store } from '../store/store.js';
import { ensureWatcher } from './launch.js';
import { sessionAt, track } from './track.js';

const MAX_CONTINUED = 5;
const MESSAGING = /^\s*attend\s+(send|reply|ask)\b/;

interface Outcome {
  readonly delivery?: Delivery;
  readonly cancel?: boolean;
}

/** Notes what the hook tells, and hands over what is due. Nothing is consumed until `say` has returned. */
export function respond(store: Store, harness: Harness, event: HookEvent, say: (answer: Answer) => void): void {
  const entered = sessionAt(store, harness, event);
  const { session, delivery, cancel } = store.write(() => {
    const session = track(store, harness, event, sessionOf(store, entered.agentId) ?? entered);
    return { session, ...(listens(event, session) ? decide(store, event, session, entered.rungAt !== null) : {}) };
  });
  const { agentId, warning, warned } = session;
  const news = listens(event, session) && warning && warning !== warned ? warning : undefined;
  try {
    say({ context: delivery?.text, cancel, warning: news });
  } catch (error) {
    delivery?.release();
    throw error;
  }
  delivery?.confirm();
  if (news) updateSession(store, agentId, { warned: news });
  ring('hook');
  ensureWatcher(store, agentId, { quick: event.moment === 'tools' });
}

function listens({ moment, subagent, unheard }: HookEvent, { subagents }: Session): boolean {
  return !subagent && !unheard && subagents === 0 && moment !== 'permission' && moment !== 'halt';
}

function decide(store: Store, event: HookEvent, session: Session, wasRung: boolean): Outcome {
  const { agentId, continued } = session;
  const worthATurn = (): boolean => wakeReason(store, agentId) !== undefined;

  if (event.moment === 'stop') {
    const continues = continued < MAX_CONTINUED && !isBudgetSpent(session) && worthATurn();
    updateSession(store, agentId, continues ? { continued: continued + 1 } : { continued: 0, status: 'idle' });
    if (!continues) return {};
    spendWake(store, session);
  }
  if (event.moment === 'prompt' && event.author === 'doorbell' && wasRung && !worthATurn()) {
    updateSession(store, agentId, { status: 'idle' });
    return { cancel: true };
  }
  // Two agents that answer quickly enough would never end their turns, and never need a wake.
  if (onlyTalked(event) && worthATurn()) {
    if (isBudgetSpent(session)) return {};
    spendWake(store, session);
  }
  return { delivery: gather(store, session, { quiet: event.moment === 'prompt' }) };
}

function onlyTalked({ moment, tools = [] }: HookEvent): boolean {
  const talk = tools.filter((use) => use.kind === 'command' && MESSAGING.test(use.command));
  return moment === 'tools' && talk.length > 0 && talk.length === tools.length;
}
