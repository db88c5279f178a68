import { HOUR } from '../../streams/sensor.js';
import { agentById, markSeen, setDoing } from '../agents/agents.js';
import { isSessionLive, openSessionsIn, type Presence } from '../agents/presence.js';
import { openSessionsOf, putSession, sessionKnownAs, sessionOf, updateSession } from '../agents/sessions.js';
import type { Session } from '../clients/session.js';
import type { Host } from '../host/host.js';
import { isLocal } from '../host/stamps.js';
import { pauseOpen, resumeOpen } from '../mail/channels.js';
import { dropNotifications, STOP_KINDS } from '../notify/notifications.js';
import { ringPresence } from '../store/bells.js';
import { followRename } from '../store/projects.js';
import type { Store } from '../store/store.js';
import type { Place } from '../system/place.js';
import { arrive, offerHandover } from './arrival.js';
import { noteDeath } from './deaths.js';
import { agentForSession } from './naming.js';

/** A session, as a hook or a command sees it. */
interface Sighting extends Pick<Session, 'harness' | 'sessionId' | 'process'> {
  /** Its process holds other sessions too, and it ends if it is not seen again for this long. */
  readonly idleLimit?: number;
  /** The client says that this id is the present one. */
  readonly starting?: boolean;
  /** A new id is the same agent as the one in its process, as after /clear. */
  readonly continues?: boolean;
  /** Its process has left another session for it. */
  readonly replaces?: boolean;
  /** The id may be a subagent's own, and then stands for the session in its process. */
  readonly isNested?: boolean;
  /** A new id is the same agent as one in its process of which this holds. */
  isClosed?(session: Session): boolean;
  place(): Place;
  isHeadless?(): boolean;
  /** The name that it was started under. Only a new agent takes it. */
  launchName?(): string | undefined;
}

/** Finds the session's agent, or makes one, and has it live. */
export function enterSession(store: Store, sighting: Sighting): Session {
  const { harness, sessionId, process, starting } = sighting;
  const current = (): Session | undefined => {
    const known = sessionKnownAs(store, harness, sessionId);
    const same = known?.process === process && (known.sessionId === sessionId || !starting);
    return same && known.endedAt === null ? known : undefined;
  };
  const session = current() ?? (sighting.isNested ? latestIn(store, harness, process) : undefined);
  if (session) return session;
  const entered = store.write(() => current() ?? register(store, sighting));
  ringPresence(store.host, agentById(store, entered.agentId).project);
  return entered;
}

function register(store: Store, sighting: Sighting): Session {
  const { harness, process, idleLimit, continues, replaces } = sighting;
  const place = sighting.place();
  followRename(store, place);
  const inSameProcess = idleLimit ? undefined : latestIn(store, harness, process);
  const isSuccessor = continues || (!replaces && inSameProcess && sighting.isClosed?.(inSameProcess));
  const before = resumed(store, sighting) ?? (isSuccessor ? inSameProcess : undefined);
  const isHeadless = sighting.isHeadless?.() ?? false;
  const agentId = before?.agentId ?? agentForSession(store, place, { name: sighting.launchName?.(), isHeadless }).id;
  if (replaces && inSameProcess && inSameProcess.agentId !== agentId) endSession(store, inSameProcess.agentId);
  putSession(store, { ...sighting, agentId });
  const expiresAt = idleLimit ? store.host.now() + idleLimit : null;
  updateSession(store, agentId, { expiresAt, headless: isHeadless ? 1 : 0 });
  // In other pid namespaces, this is the first sign that a resumed session is live.
  markSeen(store, agentById(store, agentId));
  resumeOpen(store, agentId);
  arrive(store, agentById(store, agentId), place);
  const session = sessionOf(store, agentId) as Session;
  // A headless run would take the mail with it when it exits.
  if (!before && !session.headless) offerHandover(store, agentId, place.worktree);
  return session;
}

function latestIn(store: Store, client: string, process: string): Session | undefined {
  return openSessionsOf(store, client).find((session) => session.process === process);
}

/** An agent that has gone on under another id, and is still live there, cannot be resumed elsewhere. */
function resumed(store: Store, { harness, sessionId, process, idleLimit }: Sighting): Session | undefined {
  const known = sessionKnownAs(store, harness, sessionId);
  if (!known || known.sessionId === sessionId || (known.process === process && !idleLimit)) return known;
  return isSessionLive(store.host, known, agentById(store, known.agentId)) ? undefined : known;
}

/** The caller rings the presence bell, after its commit. */
export function endSession(store: Store, agentId: number): void {
  store.write(() => {
    updateSession(store, agentId, {
      endedAt: store.host.now(),
      status: 'idle',
      rungAt: null,
      rings: 0,
      ending: null,
      awaiting: null,
    });
    dropNotifications(store, agentId, STOP_KINDS);
    pauseOpen(store, agentId);
    setDoing(store, agentId, null);
  });
}

// A container that is silent may only be paused, or slower than we are to wake from the machine's sleep.
const isDead = (host: Host, { session, agent }: Required<Presence>): boolean =>
  !isSessionLive(host, session, agent) && (isLocal(host, session.process) || host.now() - agent.seenAt > HOUR);

/** A client that is killed sends no last hook. */
export function endDeadSessions(store: Store, project?: string): void {
  const dead = (): Required<Presence>[] =>
    openSessionsIn(store, { project }).filter((open) => isDead(store.host, open));
  if (dead().length === 0) return;
  store.write(() => {
    for (const presence of dead()) {
      noteDeath(store, presence);
      endSession(store, presence.agent.id);
    }
  });
  ringPresence(store.host, project ?? null);
}
