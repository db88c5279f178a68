// What a hook says. The watcher runs this, and so does a new Node where there is no watcher.
import { linePrefix } from '../../../operators/lines.js';
import { agentById } from '../../agents/agents.js';
import { decide, isJustPrompted, listens } from '../../agents/policy.js';
import { sessionKnownAs, sessionOf, updateSession } from '../../agents/sessions.js';
import { afterHook } from '../../agents/states.js';
import { type Answer, type HookEvent, NEWS_FOLLOWS } from '../../clients/hook-event.js';
import type { Session } from '../../clients/session.js';
import { heldPortLines } from '../../leftovers/held-ports.js';
import { deliverableNotices } from '../../lines/notices.js';
import { claimTerminalSequence } from '../../notify/terminal.js';
import { type ClaimedUse, claimedChanges, warnOfClaims } from '../../overlap/claimed-edits.js';
import { claimWarning, type Finding, findPeerChanges, together, type Warning } from '../../overlap/warning.js';
import { dropsAnswersTo, followAnswer, forgetDrops, reviewAnswers } from '../../sessions/dropped-answers.js';
import { reviewPrinted } from '../../sessions/printed-mail.js';
import { waitingFor } from '../../sessions/wakes.js';
import type { Store } from '../../store/store.js';
import { announcementFor } from '../announcement.js';
import { gather } from '../delivery.js';
import { afterTools, recordCalls } from './after-tools.js';
import { beforeTools } from './before-tools.js';
import { clientProcessOf, type HookCall, isFromGuest, isHeadless, timeOfCall } from './call.js';
import { learnWakeLimit } from './first-config.js';
import { claimedFilesUsed, filesUsed } from './record.js';
import { sessionAt, track, trackEnd } from './track.js';

/** An answer whose mail and lines are claimed, and not yet consumed. */
export interface Reply extends Answer {
  /** The project of the session, if the hook has shown that it is live. */
  readonly project?: string | null;
  /** Call once the answer has been printed. */
  confirm?(): void;
  /** Call if it could not be. */
  release?(): void;
}

/** Stores the hook's event, and claims what is due. */
export async function answer(store: Store, call: HookCall): Promise<Reply> {
  const { client, event } = call;
  if (event.kind === 'end') return applyUnanswered(store, call);
  const known = sessionKnownAs(store, client.name, event.sessionId);
  const clientProcess = clientProcessOf(call, known);
  const isUnchanged = known?.process === clientProcess && known.sessionId === event.sessionId && !known.endedAt;
  if (!isUnchanged && isFromGuest(store, call, clientProcess)) return {};
  if (event.kind === 'before') return { refusal: known && (await beforeTools(store, known, call)) };

  const entered = isUnchanged ? known : sessionAt(store, withModeKnown(call, clientProcess), clientProcess);
  if (!isUnchanged || (entered.guard === null && event.kind !== 'tools')) await learnWakeLimit(store, entered);
  const forUser = await afterTools(store, entered, call);
  const mayWarn = event.kind === 'tools' && !event.subagent && !event.unheard;
  const findings = mayWarn ? await findPeerChanges(store, entered, 'read', () => filesUsed(event, 'read')) : [];
  const heldPorts = heldPortsFor(store, entered, event);
  return store.write(() => {
    const agent = agentById(store, entered.agentId);
    const claimedUses = mayWarn
      ? [
          ...claimedFilesUsed(store, agent, event, 'edit', 'read'),
          ...claimedChanges(store, agent, entered.ownHookAt ?? 0),
        ]
      : [];
    const current = sessionOf(store, agent.id) ?? entered;
    const authored = withAuthor(call, current);
    const before = reviewed(store, current, authored.event);
    const isDropped = dropsAnswersTo(before, event.kind);
    const heard = isDropped ? { ...authored, event: { ...authored.event, unheard: true } } : authored;
    const reply = respond(store, heard, before, { findings, claimedUses, heldPorts });
    const warning = [reply.warning, forUser].filter(Boolean).join('\n') || undefined;
    // The hook may have shown that the project's folder was renamed.
    return { ...reply, warning, project: agentById(store, agent.id).project };
  });
}

/** Stores the event of a hook that takes no answer, or that has returned without one. */
export function applyUnanswered(store: Store, given: HookCall): Reply {
  const { client, event } = given;
  const clientProcess = clientProcessOf(given, sessionKnownAs(store, client.name, event.sessionId));
  const call = withModeKnown(given, clientProcess);
  return store.write(() => {
    const known = sessionKnownAs(store, client.name, event.sessionId);
    if (event.kind === 'before' || isFromGuest(store, call, clientProcess)) return {};
    if (event.kind === 'end') {
      if (known) reviewed(store, known, event);
      trackEnd(store, call, clientProcess);
      return {};
    }
    // A late hook must not bring back a session that has ended since.
    if (known?.endedAt && known.endedAt >= timeOfCall(call)) return {};
    const session = sessionAt(store, call, clientProcess);
    const authored = withAuthor(call, session);
    recordCalls(store, session, call);
    track(store, authored, reviewed(store, session, authored.event));
    return { project: agentById(store, session.agentId).project };
  });
}

/** Asks now whether the client is headless. On macOS that may run a program, which no transaction may wait for. */
function withModeKnown(call: HookCall, clientProcess: string): HookCall {
  const headless = isHeadless(call, clientProcess);
  return { ...call, client: { ...call.client, isHeadless: () => headless } };
}

/** Goes with a briefing. Finding it takes a look at every process, so that is done before the transaction. */
function heldPortsFor(store: Store, session: Session, event: HookEvent): Warning | undefined {
  const now = { ...session, ...afterHook(session, event, store.host.now()) };
  if (!now.owesBriefing || !listens(event, now)) return undefined;
  const [line] = heldPortLines(store, agentById(store, session.agentId));
  return line ? { text: linePrefix('processes', 'medium') + line, release() {} } : undefined;
}

/** Where the client does not say who wrote a prompt, the first after a ring is the wake. */
function withAuthor(call: HookCall, { rings }: Session): HookCall {
  const { event } = call;
  return { ...call, event: { ...event, author: event.author ?? (rings > 0 ? 'wake' : 'human') } };
}

/** Takes back what the model turns out not to have got, and returns the session as it then is. */
function reviewed(store: Store, session: Session, event: HookEvent): Session {
  reviewPrinted(store, session, event);
  if (!session.reception) return session;
  const latest = (): Session => sessionOf(store, session.agentId) ?? session;
  reviewAnswers(store, session);
  forgetDrops(store, latest(), event);
  return latest();
}

/** What this hook has found out for itself. */
interface Found {
  readonly findings: readonly Finding[];
  readonly claimedUses: readonly ClaimedUse[];
  readonly heldPorts?: Warning;
}

function respond(store: Store, call: HookCall, before: Session, { findings, claimedUses, heldPorts }: Found): Reply {
  const { caller, client, event } = call;
  const { agentId } = before;
  const session = track(store, call, before);
  const isListening = listens(event, session);
  const notices = isListening ? deliverableNotices(store, session) : [];
  const missedPrompt = !!client.deafAtPrompt && isJustPrompted(before);
  const due = client.announcesMail && isListening ? announcementFor(store, session, event.kind) : undefined;
  // What continues a turn in such a client has the user's authority, so not even an event may be in it.
  const onlyAnnounces = client.announcesMail && event.kind === 'stop';
  const waiting = onlyAnnounces && !due ? {} : waitingFor(store, agentId, onlyAnnounces ? [] : notices);
  const { action, changes = {} } = decide(event, before, session, waiting, store.host.now(), missedPrompt);
  updateSession(store, agentId, changes);

  const delivery =
    action === 'deliver' && !onlyAnnounces
      ? gather(store, session, notices, {
          quiet: event.kind === 'prompt' || missedPrompt,
          withMail: !client.announcesMail,
          first: together(
            session.owesBriefing ? heldPorts : undefined,
            warnOfClaims(store, agentId, claimedUses),
            claimWarning(store, session, 'read', findings),
          ),
        })
      : undefined;
  const announcement = action === 'deliver' ? due : undefined;
  const context = [delivery?.text, announcement?.text].filter(Boolean).join('\n') || undefined;
  const follow = delivery && followAnswer(store, session, event.kind, delivery);
  const isShown = isListening && event.kind === (client.warnsOnlyAt ?? event.kind);
  const warning = isShown && session.warning !== session.warned ? (session.warning ?? undefined) : undefined;
  const isWake = event.kind === 'prompt' && changes.wakes !== undefined;
  return {
    context: action === 'announce' ? NEWS_FOLLOWS : context,
    cancel: action === 'cancel',
    terminalSequence: event.subagent ? undefined : claimTerminalSequence(store, session, event.kind, caller.env),
    warning: warning ?? (isWake ? delivery?.cause?.() : undefined),
    confirm() {
      delivery?.confirm();
      follow?.();
      announcement?.confirm();
      updateSession(store, agentId, { warned: warning });
    },
    release() {
      delivery?.release();
      // The turn was to be continued or cancelled, and has not been.
      const isUntouched = sessionOf(store, agentId)?.hookAt === session.hookAt;
      if (changes.status && isUntouched) updateSession(store, agentId, { status: session.status });
    },
  };
}
