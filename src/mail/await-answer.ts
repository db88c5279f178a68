import { defer, filter, interval, map, merge, type Observable, startWith, take, timer } from 'rxjs';
import type { Message } from '../../streams/message.js';
import { statusOf } from '../harnesses/index.js';
import { watchRemoteAskee } from '../link/remote-wait.js';
import type { Agent } from '../sessions/agents/agents.js';
import { isPerson } from '../sessions/agents/identity.js';
import { isHookPending } from '../sessions/delivery/filled-slots.js';
import { mutedFor, mutedUntil } from '../sessions/mute.js';
import { type Presence, presences } from '../sessions/presence.js';
import { sessionOf } from '../sessions/sessions.js';
import { whyOutOfReach } from '../sessions/wakes/out-of-reach.js';
import { declareDeadlock } from '../sharing/wait-graph.js';
import type { Store } from '../store/store.js';
import { diagnose } from '../system/output.js';
import { doorbells } from '../watcher/workspace.js';
import { answerTo } from './questions.js';

export interface NoAnswer {
  readonly reason: 'timeout' | 'offline' | 'permission' | 'idle' | 'deadlock' | 'muted' | 'unreachable';
  readonly detail: string;
}

interface Question {
  readonly id: number;
  readonly asker: Agent;
  readonly askee: Agent;
  readonly waitUntil: number;
}

// A client that dies, or puts up a permission prompt, rings no bell.
const CHECK_EVERY = 500;

/** Emits once: the answer, or why there is no point in waiting any longer. */
export function awaitAnswer(store: Store, { id, asker, askee, waitUntil }: Question): Observable<Message | NoAnswer> {
  return defer(() => {
    const end = performance.now() + waitUntil - Date.now();
    // An agent without hooks is never live, and may answer all the same.
    let wasLive = sessionOf(store, askee.id) !== undefined;
    const checkRemote = askee.machine ? watchRemoteAskee(store, asker, askee, waitUntil) : undefined;

    function noAnswer(): NoAnswer | undefined {
      const cycle = declareDeadlock(store, ({ kind, name }) => kind === 'answer' && name === `${id}`);
      if (cycle)
        return { reason: 'deadlock', detail: `${cycle}. Answer what you were asked, or free what you hold, first` };
      const remote = checkRemote?.();
      if (remote) return remote;
      const presence = presences(store, { agentId: askee.id })[0];
      if (!presence && wasLive) return { reason: 'offline', detail: `${askee.name} has ended` };
      // The person is still there after their `attend run`.
      wasLive ||= !!presence && !isPerson(askee);
      const muteEnd = mutedUntil(presence?.session);
      if (muteEnd && muteEnd >= waitUntil && isUnread(store, id))
        return { reason: 'muted', detail: `${askee.name} is ${mutedFor(muteEnd)}` };
      const holdUp =
        holdUpOf(presence) &&
        store.write(() => !isHookPending(store, askee) && holdUpOf(presences(store, { agentId: askee.id })[0]));
      if (holdUp) return holdUp;
      return performance.now() < end
        ? undefined
        : { reason: 'timeout', detail: `${askee.name} did not answer in time` };
    }

    const bell = doorbells(diagnose);
    return merge(bell('mail'), bell('presence'), interval(CHECK_EVERY), timer(waitUntil - Date.now())).pipe(
      startWith(0),
      map(() => answerTo(store, id) ?? noAnswer()),
      filter((outcome) => outcome !== undefined),
      take(1),
    );
  });
}

/** Why only the user can make this agent go on. */
function holdUpOf(presence: Presence | undefined): NoAnswer | undefined {
  if (!presence?.session) return undefined;
  const { agent, session } = presence;
  if (statusOf(session) === 'permission')
    return { reason: 'permission', detail: `${agent.name} is at a permission prompt, waiting for the user` };
  const why = whyOutOfReach(session, agent.project, Date.now());
  return why ? { reason: 'idle', detail: `${agent.name} is idle, and ${why}` } : undefined;
}

const isUnread = (store: Store, messageId: number): boolean =>
  !!store.get('SELECT 1 FROM deliveries WHERE message_id = ? AND read_at IS NULL', messageId);
