// Notes, once for each turn, that an agent has stopped for a reason that the person should know.
import { SECOND } from '../../../streams/sensor.js';
import { wasIdleWake } from '../../agents/activity.js';
import { agentById, projectName } from '../../agents/agents.js';
import { type Stop, stopOf } from '../../agents/reasons.js';
import { stopText } from '../../agents/stop-text.js';
import { type SessionState, stateOf, statusOf } from '../../clients/index.js';
import type { Session } from '../../clients/session.js';
import {
  dropNotifications,
  FRESH_FOR,
  type Notification,
  notedStop,
  noteNotification,
  STOP_KINDS,
} from '../../notify/notifications.js';
import { isAboutToWake } from '../../sessions/out-of-reach.js';
import { ring } from '../../store/bells.js';
import type { Store } from '../../store/store.js';

// A client writes its files a moment after its last hook, and another hook may still continue the turn.
const SETTLES_IN = 2 * SECOND;

/** Returns a function to call with the project's sessions at each round. */
export function stopNoter(store: Store): (sessions: readonly Session[]) => void {
  const { host } = store;
  // For each agent, the hook after which it was seen to have stopped. Until the next, its client's files are not read.
  const settled = new Map<number, number | null>();
  // It waits for the others, whose turns may end in a way that is no news.
  let finished: Note | undefined;

  return (all) => {
    const sessions = all.filter(({ headless }) => !headless);
    for (const session of sessions.toReversed()) {
      const { agentId, hookAt } = session;
      if (settled.get(agentId) === hookAt) continue;
      if (Math.abs(host.now() - (hookAt ?? 0)) < SETTLES_IN) continue;
      const state = stateOf(host, session);
      if (state.status === 'working') continue;
      const note = noteOf(store, session, state);
      if (note?.kind === 'finished') finished = note;
      else if (note && noteOnce(store, note)) finished = undefined;
      settled.set(agentId, hookAt);
    }
    const isBusy = (session: Session): boolean =>
      settled.get(session.agentId) !== session.hookAt ||
      statusOf(host, session) === 'working' ||
      isAboutToWake(store, session);
    if (!finished || sessions.some(isBusy)) return;
    const { agentId, turnAt } = finished.session;
    const own = sessions.find((session) => session.agentId === agentId);
    // Not if the person has prompted it since.
    if (own && (own.turnAt === turnAt || own.wakes !== '[]')) noteOnce(store, finished);
    finished = undefined;
  };
}

type Note = Notification & { readonly session: Session };

function noteOf(store: Store, session: Session, state: SessionState): Note | undefined {
  const { agentId, hookAt } = session;
  const now = store.host.now();
  const { worktree, project } = agentById(store, agentId);
  const stop: Stop = stopOf(store, { session, worktree: worktree ?? '' }, state);
  const episode = state.statusSince ?? hookAt ?? 0;
  if (!stop.reason || now - episode > FRESH_FOR.program) return undefined;
  if (stop.reason === 'limit') ring(store.host, 'limits', project);
  const note = { session, agentId, episode, kind: stop.reason };
  if (stop.reason !== 'finished' && stop.reason !== 'conflict') return { ...note, text: stopText(stop, now) };
  // A wake that only read its mail, or kept the cache warm, is no work that the person waits for.
  if (wasIdleWake(store, session)) return undefined;
  if (stop.reason === 'conflict') return { ...note, text: stopText(stop, now) };
  return { ...note, text: `has finished, and no agent in ${projectName(store, project ?? '')} is working` };
}

/**
 * Returns whether it was news.
 * Wakes that keep failing in the same way are one failure, and a question that outlasts a wake is one question.
 */
function noteOnce(store: Store, { session, ...notification }: Note): boolean {
  const { agentId, kind, episode } = notification;
  const noted = notedStop(store, agentId);
  // A dialog opens in the middle of a turn, so its question is a new one.
  const isOldQuestion = kind === 'question' && !!noted?.wasTold && session.status === 'idle';
  const recurs = kind === 'limit' || kind === 'error' || isOldQuestion;
  const isRepeat = recurs && session.wakes !== '[]';
  const isSameTurn = !!noted && noted.at >= (session.ownHookAt ?? Infinity);
  if (noted?.kind === kind && (noted.episode === episode || isSameTurn || isRepeat)) return false;
  store.write(() => {
    dropNotifications(store, agentId, STOP_KINDS);
    noteNotification(store, notification);
  });
  return true;
}
