import type { Harness } from '../harnesses/harness.js';
import type { HookEvent } from '../harnesses/hook-event.js';
import { agentById, markSeen } from '../sessions/agents.js';
import { arrive } from '../sessions/arrival.js';
import { withdrawNotices } from '../sessions/notices.js';
import { endSession, enterSession } from '../sessions/session-life.js';
import { type Session, sessionKnownAs, updateSession } from '../sessions/sessions.js';
import { ring } from '../store/doorbell.js';
import type { Store } from '../store/store.js';
import { statOf } from '../system/files.js';
import { locate, type Place } from '../system/place.js';
import { launcherPid, stampOf } from '../system/process-identity.js';
import { signalWaiter } from './doorbell.js';
import { recordTools } from './record.js';

// What each hook tells of its session.

function placeOf({ cwd }: HookEvent): Place {
  // An agent may have removed the folder that it works in.
  return statOf(cwd) ? locate(cwd) : { project: cwd, worktree: cwd };
}

const clientOf = (harness: Harness): string => stampOf(harness.marks()?.pid ?? launcherPid());

export function sessionAt(store: Store, harness: Harness, event: HookEvent): Session {
  return enterSession(store, {
    harness: harness.name,
    sessionId: event.sessionId,
    process: clientOf(harness),
    idleLimit: harness.idleLimit,
    starting: event.moment === 'start',
    continues: event.cause === 'clear' || event.cause === 'compact',
    replaces: event.cause === 'resume' || event.cause === 'fork',
    place: () => placeOf(event),
  });
}

export function trackEnd(store: Store, harness: Harness, { sessionId, cause }: HookEvent): void {
  const session = sessionKnownAs(store, harness.name, sessionId);
  // The goodbye may come late, when the agent has gone on under another id or in another process.
  const isPresent = session?.sessionId === sessionId && (harness.idleLimit || session.process === clientOf(harness));
  if (!isPresent || session.endedAt !== null) return;
  updateSession(store, session.agentId, { hookAt: Date.now() });
  if (cause === 'clear') return;
  endSession(store, session.agentId);
  signalWaiter(session, 'dismiss');
  ring('presence');
}

/** Returns the session as it is now. */
export function track(store: Store, harness: Harness, event: HookEvent, session: Session): Session {
  const now = Date.now();
  const { agentId } = session;
  const own = !event.subagent && event.sessionId === session.sessionId;
  const changes: Partial<Session> = {
    hookAt: now,
    subagents: subagentsAfter(event, session),
    expiresAt: harness.idleLimit ? now + harness.idleLimit : null,
    ...(own ? changesAt(event, now) : {}),
    ...(own && event.transcript ? { transcript: event.transcript } : {}),
    ...(own && event.modelWindow ? { modelWindow: event.modelWindow } : {}),
    ...(event.moment === 'permission' ? { status: 'permission' } : {}),
  };
  const agent = agentById(store, agentId);
  const place = placeOf(event);
  markSeen(store, agent);
  updateSession(store, agentId, changes);
  const worktree = place.git ? place.worktree : (agent.worktree ?? place.worktree);
  if (event.moment === 'tools') recordTools(store, event, { agentId, worktree, since: session.hookAt ?? now, at: now });
  // An agent that steps into another project is on an errand; one that steps into another worktree has moved.
  if (own && place.project === agent.project && place.worktree !== agent.worktree) arrive(store, agent, place);
  const turnBegins = event.moment === 'start' || (event.moment === 'prompt' && event.author !== 'doorbell');
  if (turnBegins || event.moment === 'stop') withdrawNotices(store, agentId, 'keepwarm', 'no longer idle');
  if (event.moment === 'start') withdrawNotices(store, agentId, 'disclosure', 'the session start taught it');
  if (event.moment === 'start' && event.cause !== 'resume') withdrawNotices(store, agentId, 'context', 'it was reset');
  return { ...session, ...changes };
}

function subagentsAfter({ moment, tools = [] }: HookEvent, { subagents }: Session): number {
  if (moment === 'delegate') return subagents + 1;
  // A call that was refused or interrupted never reports back.
  if (moment !== 'tools') return 0;
  return Math.max(0, subagents - tools.filter(({ kind }) => kind === 'subagent').length);
}

function changesAt({ moment, cause, author }: HookEvent, now: number): Partial<Session> {
  switch (moment) {
    case 'start':
      return {
        owesBriefing: 1,
        ...(cause !== 'resume' && { resetAt: now }),
        // Compaction may come in the middle of a turn.
        ...(cause !== 'compact' && { status: 'idle', rungAt: null }),
      };
    case 'prompt':
      if (author === 'machine') return { status: 'working' };
      return { status: 'working', turnAt: now, rungAt: null, continued: 0, ...(author === 'human' && { wakes: '[]' }) };
    case 'tools':
      return { status: 'working' };
    case 'halt':
      return { status: 'idle', continued: 0 };
    default:
      return {};
  }
}
