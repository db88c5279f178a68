import type { Harness } from '../harnesses/harness.js';
import { type Answer, type HookEvent, NEWS_FOLLOWS } from '../harnesses/hook-event.js';
import { ensureRelay } from '../link/launch.js';
import { claimTerminalSequence } from '../notify/terminal.js';
import { agentById } from '../sessions/agents/agents.js';
import { gather } from '../sessions/delivery/delivery.js';
import { deliverableNotices } from '../sessions/delivery/notices.js';
import { decide, isJustPrompted, listens } from '../sessions/policy.js';
import { sessionKnownAs, sessionOf, updateSession } from '../sessions/sessions.js';
import { waitingFor } from '../sessions/wakes/wakes.js';
import { warnOfCrossings } from '../sharing/claims/crossings.js';
import { claimWarning, findStakes, together } from '../stakes/warning.js';
import { ring } from '../store/doorbell.js';
import type { Store } from '../store/store.js';
import { ensureWatcher } from './launch.js';
import { claimsCrossed, filesUsed } from './record.js';
import { openGate, takeSlots } from './slots.js';
import { isFromGuest, sessionAt, track, trackEnd } from './track.js';

/** Notes what the hook tells, and hands over what is due. Nothing is consumed until `say` has returned. */
export function respond(store: Store, harness: Harness, told: HookEvent, say: (answer: Answer) => void): void {
  if (isFromGuest(store, harness, told)) return;
  const entered = sessionAt(store, harness, told);
  // Where the client does not say who wrote a prompt, the first after a ring is the wake.
  const event: HookEvent = { ...told, author: told.author ?? (entered.rings > 0 ? 'doorbell' : 'human') };
  const { agentId } = entered;
  const agent = agentById(store, agentId);
  const { project } = agent;
  // Until the slots are taken, the session may be a hook behind, so only the event can rule a warning out.
  const mayWarn = event.moment === 'tools' && !event.subagent && !event.unheard;
  const stakes = mayWarn ? findStakes(store, entered, 'read', () => filesUsed(event, 'read')) : [];
  const crossings = mayWarn ? claimsCrossed(store, agent, event, 'edit', 'read') : [];
  const { delivery, action, warning, isWake, terminalSequence } = store.write(() => {
    // What earlier hooks have left comes first, a peer's too: it may tell who caused a change.
    takeSlots(store, project);
    const before = sessionOf(store, agentId) ?? entered;
    const session = track(store, harness, event, before, Date.now());
    const notices = listens(event, session) ? deliverableNotices(store, session) : [];
    const missedPrompt = !!harness.deafAtPrompt && isJustPrompted(before);
    const { action, changes } = decide(
      event,
      before,
      session,
      waitingFor(store, agentId, notices),
      Date.now(),
      missedPrompt,
    );
    updateSession(store, agentId, { ...changes, env: event.moment === 'tools' ? undefined : variablesFor(harness) });
    const delivery =
      action === 'deliver'
        ? gather(store, session, notices, {
            quiet: event.moment === 'prompt' || missedPrompt,
            first: together(warnOfCrossings(store, agentId, crossings), claimWarning(store, session, 'read', stakes)),
          })
        : undefined;
    const warning =
      listens(event, session) && session.warning !== session.warned ? (session.warning ?? undefined) : undefined;
    const terminalSequence = event.subagent ? undefined : claimTerminalSequence(store, session, event.moment);
    const isWake = event.moment === 'prompt' && changes?.wakes !== undefined;
    if (!delivery && !warning) openGate(store, agentId);
    return { delivery, warning, isWake, terminalSequence, action };
  });
  try {
    say({
      context: action === 'announce' ? NEWS_FOLLOWS : delivery?.text,
      cancel: action === 'cancel',
      terminalSequence,
      warning: warning ?? (isWake ? delivery?.cause?.() : undefined),
    });
  } catch (error) {
    delivery?.release();
    throw error;
  }
  if (delivery || warning) {
    store.write(() => {
      delivery?.confirm();
      updateSession(store, agentId, { warned: warning });
      openGate(store, agentId);
    });
  }
  ring('hook', project);
  ensureWatcher(store, project);
  ensureRelay(store);
}

/** With no watcher to take it, the session's last payload would outlive it. */
export function end(store: Store, harness: Harness, event: HookEvent): void {
  if (isFromGuest(store, harness, event)) return;
  const session = sessionKnownAs(store, harness.name, event.sessionId);
  if (session) store.write(() => takeSlots(store, agentById(store, session.agentId).project));
  trackEnd(store, harness, event);
}

/** With HOME, so that the record is never empty, and the tmux pane, for `attend top` to jump to. */
function variablesFor({ variables }: Harness): string {
  return JSON.stringify(
    process.env,
    Object.keys(process.env).filter((name) => ['HOME', 'TMUX', 'TMUX_PANE'].includes(name) || variables?.test(name)),
  );
}
