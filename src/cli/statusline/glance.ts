import { unreadCounts } from '../../mail/mailbox.js';
import { type Agent, agentById, agentNamed } from '../../sessions/agents/agents.js';
import { fleet, type Member } from '../../sessions/fleet.js';
import { mutedUntil } from '../../sessions/mute.js';
import { isWatched } from '../../sessions/presence.js';
import { sessionKnownAs, sessionOf } from '../../sessions/sessions.js';
import { isStalled } from '../../sessions/wakes/wakes.js';
import type { Store } from '../../store/store.js';
import { runningSensors } from '../../watcher/running-sensors.js';
import { loadCheckpoint } from '../../watcher/sensor-state.js';
import { mailToPerson } from '../top/for-you.js';

export interface Need {
  readonly name: string;
  readonly reason: 'permission' | 'question' | 'stalled' | 'mail';
}

/** What the status line shows. */
export interface Glance {
  /** Null for a session that attend does not know. */
  readonly agentId: string | null;
  readonly unread: { readonly inbox: number; readonly channels: number };
  readonly conflictCount: number;
  readonly mutedUntil: number | null;
  /** Each agent once, the most pressing first. */
  readonly needsYou: readonly Need[];
}

export const NOTHING: Glance = {
  agentId: null,
  unread: { inbox: 0, channels: 0 },
  conflictCount: 0,
  mutedUntil: null,
  needsYou: [],
};

/** It only reads: a status line is drawn all day, and is no sign of life. */
export function glance(store: Store, { name, sessionId = '' }: { name?: string; sessionId?: string }): Glance {
  const session = sessionKnownAs(store, 'claude', sessionId);
  const me = name === undefined ? session && agentById(store, session.agentId) : agentNamed(store, name);
  const needsYou = needs(store, me);
  if (!me) return { ...NOTHING, needsYou };
  return {
    agentId: me.name,
    unread: unreadCounts(store, me.id),
    conflictCount: conflictCount(store, me),
    mutedUntil: mutedUntil(sessionOf(store, me.id)),
    needsYou,
  };
}

/** By the keys of what the overlap sensor holds true, so that no git has to run. They outlive the sensor. */
function conflictCount(store: Store, agent: Agent): number {
  const post = { agentId: agent.id, worktree: agent.worktree ?? '' };
  const keys: string[] = JSON.parse(loadCheckpoint(store, post, 'overlap') ?? '[]');
  const count = keys.filter((key) => /^conflict (?!of )/.test(key)).length;
  const isSensing = (): boolean => runningSensors(store, post).some(({ settings }) => settings.name === 'overlap');
  return count > 0 && isSensing() && isWatched(store, agent) ? count : 0;
}

function needs(store: Store, me: Agent | undefined): Need[] {
  const members = fleet(store);
  const messages = mailToPerson(store, new Set(members.map(({ agentId }) => agentId)));
  const those = (reason: Need['reason'], test: (member: Member) => boolean): Need[] =>
    members.filter(test).map(({ name }) => ({ name, reason }));
  const writers = (reason: Need['reason'], isQuestion: boolean): Need[] =>
    messages.filter((mail) => mail.open === isQuestion).map(({ from }) => ({ name: from, reason }));
  const all = [
    // Its own prompt is on the same screen, and the line would outlast it.
    ...those('permission', ({ status, agentId }) => status === 'permission' && (!me || agentId !== me.id)),
    ...writers('question', true),
    ...those('stalled', ({ status, session }) => status === 'idle' && !!session && isStalled(store, session)),
    ...writers('mail', false),
  ];
  return all.filter(({ name }, i) => all.findIndex((other) => other.name === name) === i);
}
