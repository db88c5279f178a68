import type { Harness } from '../../harnesses/harness.js';
import { HARNESSES } from '../../harnesses/index.js';
import type { Store } from '../../store/store.js';
import { locate } from '../../system/place.js';
import { ancestors, isAlive, launcherPid, pidOf, stampOf } from '../../system/processes/process-identity.js';
import { hostOf } from '../guests.js';
import { enterSession } from '../session-life.js';
import { openSessions, type Session, sessionKnownAs } from '../sessions.js';

/** The session that runs this command. Variables are inherited, so where several clients left theirs, the nearest wins. */
export function enclosingSession(store: Store): Session | undefined {
  const marked = HARNESSES.filter((harness) => harness.marks());
  if (marked.length > 1) {
    const distances = new Map(marked.map((harness) => [harness, distanceTo(store, harness)]));
    marked.sort((a, b) => (distances.get(a) ?? 0) - (distances.get(b) ?? 0));
  }
  for (const harness of marked) {
    const session = sessionIn(store, harness);
    if (session) return session;
  }
  return undefined;
}

function distanceTo(store: Store, harness: Harness): number {
  const pids = [harness.marks()?.pid, ...sessionsOf(store, harness).map(({ process }) => pidOf(process))];
  const above = [...ancestors()];
  const distance = above.findIndex(({ pid, name }) => pids.includes(pid) || name.startsWith(harness.name));
  return distance < 0 ? above.length : distance;
}

function sessionsOf(store: Store, { name }: Harness): Session[] {
  return openSessions(store).filter(({ harness }) => harness === name);
}

function sessionIn(store: Store, harness: Harness): Session | undefined {
  const { sessionId, pid } = harness.marks() ?? {};
  if (!sessionId) return byAncestry(sessionsOf(store, harness), pid);
  const known = sessionKnownAs(store, harness.name, sessionId);
  if (known && (!pid || pidOf(known.process) === pid)) return known;
  const parent = harness.subagentsHaveIds && byAncestry(sessionsOf(store, harness), pid);
  if (parent) return parent;
  // Without hooks, a session is known from its commands alone.
  const client = stampOf(pid ?? launcherPid());
  if (!isAlive(client)) return known;
  if (hostOf(store, harness, sessionId, client)) return known;
  const { name, idleLimit } = harness;
  const isHeadless = (): boolean => harness.isHeadless?.(pidOf(client)) ?? false;
  const place = (): ReturnType<typeof locate> => locate(process.cwd());
  return enterSession(store, {
    harness: name,
    sessionId,
    process: client,
    idleLimit,
    continues: true,
    place,
    isHeadless,
  });
}

/** Of several sessions in one process, the one that was last heard from is the best guess. */
function byAncestry(sessions: readonly Session[], known?: number): Session | undefined {
  for (const { pid } of known ? [{ pid: known }] : ancestors()) {
    const session = sessions.find(({ process }) => pidOf(process) === pid && isAlive(process));
    if (session) return session;
  }
  return undefined;
}
