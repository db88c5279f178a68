// A session *dies* when its client goes without a last hook, as when it is killed.
import { plural } from '../../streams/format.js';
import { MINUTE } from '../../streams/sensor.js';
import { type Agent, agentById } from '../agents/agents.js';
import { isSessionLive, openSessionsIn, type Presence, presences } from '../agents/presence.js';
import { agentsThatDied, markDied, sessionOf } from '../agents/sessions.js';
import { clientNamed, statusOf } from '../clients/index.js';
import type { Session } from '../clients/session.js';
import type { Host } from '../host/host.js';
import { backlogs, leftBy } from '../mail/outstanding.js';
import { dropNotifications, noteNotification } from '../notify/notifications.js';
import { uncommittedBy } from '../ownership/versions.js';
import type { Store } from '../store/store.js';

// One that has been gone for longer went with the machine, or while no watcher ran.
const NEWS_FOR = 5 * MINUTE;

/** Of a session that is no longer live and has not said so. Some clients never say so, and their files tell. */
function hasDied(host: Host, session: Session): boolean {
  const { headless, hookAt, expiresAt, harness } = session;
  if (headless || hookAt === null || host.now() >= (expiresAt ?? Infinity)) return false;
  return !clientNamed(harness)?.isClosed?.(session);
}

/** Call under the write lock, just before the session is ended. A pane that is closed with nothing open is no news. */
export function noteDeath(store: Store, { agent, session }: Required<Presence>): void {
  const { host } = store;
  if (!hasDied(host, session)) return;
  markDied(store, agent.id, true);
  const left = leftText(leftBehind(store, agent.id));
  const wasBusy = statusOf(host, session) !== 'idle';
  if (!(left || wasBusy) || host.now() - agent.seenAt > NEWS_FOR) return;
  const text = `died${wasBusy ? ' in the middle of a turn' : ''}${left && `, and left ${left}`}`;
  dropNotifications(store, agent.id, ['crash']);
  noteNotification(store, { agentId: agent.id, kind: 'crash', episode: 0, text });
}

/** A client's last hook may be stored after its process has gone. */
export function withdrawDeath(store: Store, agentId: number): void {
  markDied(store, agentId, false);
  dropNotifications(store, agentId, ['crash']);
}

interface LeftBehind {
  /** How many files have changes of its own that are not committed. */
  readonly uncommitted: number;
  /** How many questions it has asked or been asked that have no answer. */
  readonly questions: number;
}

function leftBehind(store: Store, agentId: number): LeftBehind {
  return { uncommitted: uncommittedBy(store, agentId).length, questions: leftBy(store, agentId).questions };
}

/** `2 uncommitted files and 1 open question`, or nothing. */
export function leftText({ uncommitted, questions }: LeftBehind): string {
  const parts = [
    uncommitted && plural(uncommitted, 'uncommitted file'),
    questions && plural(questions, 'open question'),
  ];
  return parts.filter(Boolean).join(' and ');
}

/** An agent whose session is over, and that has unread mail or has died with something open. */
export interface EndedAgent extends Agent, LeftBehind {
  readonly harness: string;
  /** For a client that was killed, when it was last seen. */
  readonly endedAt: number;
  readonly unread: number;
  readonly died: boolean;
}

/** Where no watcher runs, nobody has noted a death yet. */
export function deadAgents(store: Store): number[] {
  const { host } = store;
  const unnoted = openSessionsIn(store).filter(
    ({ session, agent }) => !isSessionLive(host, session, agent) && hasDied(host, session),
  );
  return [...agentsThatDied(store), ...unnoted.map(({ agent }) => agent.id)];
}

export function diedInTurn(store: Store, agentId: number): boolean {
  const session = sessionOf(store, agentId);
  return !!session && deadAgents(store).includes(agentId) && statusOf(store.host, session) !== 'idle';
}

/** The last to end comes first. */
export function endedAgents(store: Store): EndedAgent[] {
  const live = new Set(presences(store).map(({ agent }) => agent.id));
  const unread = new Map(backlogs(store).map((backlog) => [backlog.id, backlog.unread]));
  const dead = new Set(deadAgents(store));
  return [...new Set([...unread.keys(), ...dead])]
    .flatMap((id): EndedAgent[] => {
      const session = live.has(id) ? undefined : sessionOf(store, id);
      if (!session) return [];
      const agent = agentById(store, id);
      const end = { harness: session.harness, endedAt: session.endedAt ?? agent.seenAt, died: dead.has(id) };
      return [{ ...agent, ...end, ...leftBehind(store, id), unread: unread.get(id) ?? 0 }];
    })
    .filter(({ unread, uncommitted, questions }) => unread + uncommitted + questions > 0)
    .sort((a, b) => b.endedAt - a.endedAt);
}
