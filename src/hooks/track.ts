import type { Harness } from '../harnesses/harness.js';
import type { HookEvent } from '../harnesses/hook-event.js';
import { agentById, markSeen } from '../sessions/agents/agents.js';
import { arrive } from '../sessions/agents/arrival.js';
import { withdrawNotices } from '../sessions/delivery/notices.js';
import { admitGuest, hostOf } from '../sessions/guests.js';
import { endSession, enterSession } from '../sessions/session-life.js';
import { type Session, sessionKnownAs, updateSession } from '../sessions/sessions.js';
import { afterHook, isOwnHook, sensorsOutdatedBy } from '../sessions/states.js';
import { tellWaiter } from '../sessions/wakes/waiters.js';
import { reportEdits } from '../sharing/claims/crossings.js';
import { recordedWaits } from '../sharing/waits.js';
import { listUntold } from '../stakes/stakes.js';
import { forgetTold } from '../stakes/told.js';
import { ring, ringPresence } from '../store/doorbell.js';
import { followRename } from '../store/projects.js';
import type { Store } from '../store/store.js';
import { statOf } from '../system/files.js';
import { locate, type Place } from '../system/place.js';
import { launcherPid, pidOf, stampOf } from '../system/processes/process-identity.js';
import { claimsCrossed, recordTools } from './record.js';

// Stores what each hook tells of its session.

function placeOf({ cwd }: HookEvent): Place {
  // An agent may have removed the folder that it works in.
  return statOf(cwd) ? locate(cwd) : { project: cwd, worktree: cwd };
}

export const clientOf = (harness: Harness, { client }: HookEvent): string =>
  client ?? stampOf(harness.marks()?.pid ?? launcherPid());

/** Whether the hook is a guest's, which changes nothing and is told nothing. */
export function isFromGuest(store: Store, harness: Harness, event: HookEvent): boolean {
  const client = clientOf(harness, event);
  const host = hostOf(store, harness, event.sessionId, client);
  if (host) admitGuest(store, host, client);
  return !!host;
}

export function sessionAt(store: Store, harness: Harness, event: HookEvent): Session {
  const client = clientOf(harness, event);
  return enterSession(store, {
    harness: harness.name,
    sessionId: event.sessionId,
    process: client,
    idleLimit: harness.idleLimit,
    starting: event.moment === 'start',
    continues: event.cause === 'clear' || event.cause === 'compact',
    isClosed: harness.isClosed,
    isNested: event.subagent && harness.subagentsHaveIds,
    replaces: event.cause === 'resume' || event.cause === 'fork',
    place: () => placeOf(event),
    isHeadless: () => harness.isHeadless?.(pidOf(client)) ?? false,
  });
}

export function trackEnd(store: Store, harness: Harness, event: HookEvent): void {
  const { sessionId, cause } = event;
  const session = sessionKnownAs(store, harness.name, sessionId);
  // The goodbye may come late, when the agent has gone on under another id or in another process.
  const isPresent =
    session?.sessionId === sessionId && (harness.idleLimit || session.process === clientOf(harness, event));
  if (!isPresent || session.endedAt !== null) return;
  updateSession(store, session.agentId, { hookAt: Date.now() });
  if (cause === 'clear') return;
  const { project } = agentById(store, session.agentId);
  endSession(store, session.agentId);
  tellWaiter(session, project, 'leave');
  ringPresence(project);
}

/** Returns the session as it is after a hook that came at that time. */
export function track(store: Store, harness: Harness, event: HookEvent, session: Session, at: number): Session {
  const { agentId } = session;
  const changes = afterHook(session, event, at, harness.idleLimit);
  const [place, own] = [placeOf(event), isOwnHook(event, session)];
  if (place.project !== agentById(store, agentId).project) followRename(store, place);
  const agent = agentById(store, agentId);
  markSeen(store, agent);
  updateSession(store, agentId, changes);
  if (changes.status === 'idle' && recordedWaits(store, { kind: 'agent' }).length > 0) ring('sharing');
  const worktree = place.git ? place.worktree : (agent.worktree ?? place.worktree);
  // A subagent's hooks come while its parent's command still runs.
  const since = (changes.ownHookAt ? session.ownHookAt : null) ?? session.hookAt ?? at;
  if (event.moment === 'tools') recordTools(store, event, { agentId, worktree, since, at });
  if (event.moment === 'tools' && event.tools?.some(({ kind }) => kind === 'edit')) {
    // A payload may have waited in its slot since before the claim.
    const edits = claimsCrossed(store, agent, event, 'edit').filter(({ claim }) => claim.since <= at);
    reportEdits(store, agent, edits);
  }
  // An agent that steps into another project is on an errand; one that steps into another worktree has moved.
  if (own && place.project === agent.project && place.worktree !== agent.worktree) arrive(store, agent, place);
  if (changes.resetAt) {
    forgetTold(store, agentId);
    listUntold(store, agentId);
  }
  for (const sensor of sensorsOutdatedBy(event)) withdrawNotices(store, agentId, { sensor });
  return { ...session, ...changes };
}
