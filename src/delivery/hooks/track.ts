// Stores what each hook tells of its session.
import { agentById, markSeen } from '../../agents/agents.js';
import { launchNameOf } from '../../agents/launch-name.js';
import { lastWakeAt } from '../../agents/policy.js';
import { sessionKnownAs, updateSession } from '../../agents/sessions.js';
import { afterHook, isOwnHook } from '../../agents/states.js';
import { talkAfter } from '../../agents/talk.js';
import { tellWaiter } from '../../agents/waiters.js';
import { recordedWaits } from '../../agents/waits.js';
import { type HookEvent, isOldNews } from '../../clients/hook-event.js';
import { variablesToStore } from '../../clients/index.js';
import type { Session } from '../../clients/session.js';
import { forgetWitnessed, witnessPlace, witnessProgram, witnessVariables } from '../../clients/witnessed.js';
import { pidOf } from '../../host/stamps.js';
import { withdrawOutdated } from '../../lines/notices.js';
import { sentSince } from '../../mail/history.js';
import { dropNotifications, STOP_KINDS } from '../../notify/notifications.js';
import { claimedChanges, reportEdits } from '../../overlap/claimed-edits.js';
import { forgetTold } from '../../overlap/told.js';
import { arrive } from '../../sessions/arrival.js';
import { withdrawDeath } from '../../sessions/deaths.js';
import { endSession, enterSession } from '../../sessions/session-life.js';
import { ring, ringPresence } from '../../store/bells.js';
import { followRename, isReplaced } from '../../store/projects.js';
import type { Store } from '../../store/store.js';
import { statOf } from '../../system/files.js';
import { locate, type Place } from '../../system/place.js';
import { type HookCall, isFirstTime, isHeadless, startOfCalls, timeOfCall } from './call.js';
import { withholdWakes } from './first-config.js';
import { claimedFilesUsed, recordTools } from './record.js';

function placeOf({ cwd }: HookEvent): Place {
  // An agent may have removed the folder that it works in.
  return statOf(cwd) ? locate(cwd) : { project: cwd, worktree: cwd };
}

/** Finds the hook's session, or starts one. */
export function sessionAt(store: Store, call: HookCall, clientProcess: string): Session {
  const { client, event } = call;
  // The watcher may start the session's sensors as soon as it is stored.
  witnessPlace(store.host, placeOf(event));
  const session = enterSession(store, {
    harness: client.name,
    sessionId: event.sessionId,
    process: clientProcess,
    idleLimit: client.idleLimit,
    starting: event.kind === 'start',
    continues: event.cause === 'clear' || event.cause === 'compact',
    isClosed: client.isClosed,
    isNested: event.subagent && client.subagentsHaveIds,
    replaces: event.cause === 'resume' || event.cause === 'fork',
    place: () => placeOf(event),
    isHeadless: () => isHeadless(call, clientProcess),
    launchName: () =>
      client.isDaemon?.(call.caller, pidOf(clientProcess)) ? undefined : launchNameOf(store, call.caller),
  });
  withholdWakes(store, session);
  return session;
}

export function trackEnd(store: Store, call: HookCall, clientProcess: string): void {
  const { client, event } = call;
  const session = sessionKnownAs(store, client.name, event.sessionId);
  // The goodbye may come late, when the agent has gone on under another id or in another process.
  const isPresent = session?.sessionId === event.sessionId && (client.idleLimit || session.process === clientProcess);
  if (isPresent && session.endedAt !== null) withdrawDeath(store, session.agentId);
  if (!isPresent || session.endedAt !== null || isOvertaken(store, call, session)) return;
  updateSession(store, session.agentId, { hookAt: store.host.now() });
  if (event.cause === 'clear') return;
  const { project } = agentById(store, session.agentId);
  endSession(store, session.agentId);
  tellWaiter(store.host, session, project, 'leave');
  ringPresence(store.host, project);
  store.afterCommit(() => forgetWitnessed(store.host));
}

// Hooks that run side by side may be stored in either order.
const SIDE_BY_SIDE = 500;

/** A later hook was stored while this one waited. A time that lies ahead only shows that the clock was set back. */
function isOvertaken(store: Store, call: HookCall, { ownHookAt, hookAt }: Session): boolean {
  const latest = ownHookAt ?? hookAt ?? 0;
  return timeOfCall(call) + SIDE_BY_SIDE < latest && latest <= store.host.now();
}

/** Applies the hook, unless that has been done, and returns the session as it then is. Call under the write lock. */
export function track(store: Store, call: HookCall, session: Session): Session {
  if (isOldNews(call.event, session) || !isFirstTime(store, call)) return session;
  const { caller, client, event } = call;
  const { agentId } = session;
  const at = Math.min(timeOfCall(call), store.host.now());
  const place = placeOf(event);
  let agent = agentById(store, agentId);
  if (place.project !== agent.project) {
    followRename(store, place);
    agent = agentById(store, agentId);
  }
  markSeen(store, agent);

  const overtaken = isOvertaken(store, call, session);
  const hasSent = (): boolean => sentSince(store, agentId, lastWakeAt(session)).length > 0;
  const told = { ...afterHook(session, event, at, client.idleLimit), ...talkAfter(event, session, hasSent) };
  // The later hook has told the session's state. That the context was reset is still true.
  const changes = overtaken ? { owesBriefing: told.owesBriefing, resetAt: told.resetAt } : told;
  const env = event.kind === 'tools' ? undefined : variablesToStore(caller, client);
  updateSession(store, agentId, { ...changes, env });
  const startsAnew = event.kind === 'start' || event.kind === 'prompt';
  witnessPlace(store.host, place, startsAnew);
  if (env) witnessVariables(store.host, session, env, startsAnew);
  const program = startsAnew && client.waking?.program?.(caller);
  if (program) witnessProgram(store.host, session, program);
  // The agent's words are kept only until it goes on.
  const isAnswered = session.status === 'permission' && told.status === 'working';
  if (event.kind === 'prompt' && event.author === 'human' && told.turnAt) dropNotifications(store, agentId, STOP_KINDS);
  else if (isAnswered || told.ending !== undefined) dropNotifications(store, agentId, ['question']);
  if (changes.resetAt) forgetTold(store, agentId);

  if (event.kind === 'tools') {
    const worktree = place.git ? place.worktree : (agent.worktree ?? place.worktree);
    const since = startOfCalls(session, event, at);
    recordTools(store, event, { agentId, worktree, since, at });
    // A late hook's edit may have been made before the claim.
    const edits = claimedFilesUsed(store, agent, event, 'edit').filter(({ claim }) => claim.since <= at);
    reportEdits(store, agent, [...edits, ...claimedChanges(store, agent, since)]);
  }
  if (overtaken) return session;

  if (told.status === 'idle' && recordedWaits(store, { kind: 'agent' }).length > 0)
    store.afterCommit(() => ring(store.host, 'sharing'));
  // An agent that steps into another project is on an errand; one that steps into another worktree has moved.
  // So has one whose repository has been replaced under it.
  const hasMoved = place.project === agent.project ? place.worktree !== agent.worktree : isReplaced(agent.project);
  if (isOwnHook(event, session) && hasMoved) arrive(store, agent, place);
  withdrawOutdated(store, agentId, event);
  return { ...session, ...told };
}
