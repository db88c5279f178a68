import { defer, interval, map, merge, type Observable, startWith } from 'rxjs';
import { HOUR, SECOND } from '../../streams/sensor.js';
import { isReachable, linkedMachines } from '../link/machines.js';
import { relayState, updateRelay } from '../link/relay-state.js';
import type { Store } from '../store/store.js';
import type { Context } from './context.js';
import { machinesToPostTo, nextEntries, notePosted, oldestPosted, postAgain } from './outbox.js';
import type { Server } from './server.js';
import { inTurn } from './streams.js';

const FIRST_RESEND = 3 * SECOND;
const LONGEST_RESEND = 30 * SECOND;
// For two machines that are never on at once. More often would fill the stream with copies.
const RESEND_TO_ABSENT = 6 * HOUR;

/** Posts the outbox, and posts again what gets no receipt. `filled` emits when the outbox may have grown. */
export function posting(context: Context, server: Server, filled: Observable<unknown>): Observable<unknown> {
  const { store, machine: from } = context;

  async function post(machine: string): Promise<void> {
    const packet = nextEntries(store, machine);
    await server.post(machine, { from, ...packet });
    notePosted(
      store,
      machine,
      packet.entries.map(({ id }) => id),
    );
  }

  // A packet to each machine by turns, so that one's backlog holds up no other.
  async function postAll(): Promise<void> {
    for (let due = machinesToPostTo(store); due.length > 0; due = machinesToPostTo(store))
      await Promise.all(due.map(post));
  }

  return defer(() => {
    if (relayState(store)?.stream !== server.created) {
      postAgain(store, null);
      updateRelay(store, { stream: server.created });
    }
    return merge(filled, interval(SECOND).pipe(map(resender(store)))).pipe(startWith(0), inTurn(postAll));
  });
}

/** A queue is posted again once its oldest entry has stayed the same for a while, and then at longer intervals. */
function resender(store: Store): () => void {
  const stalls = new Map<string, { id: number; since: number; limit: number }>();
  return () => {
    for (const machine of linkedMachines(store)) {
      const { name } = machine;
      const [oldest, stall, now] = [oldestPosted(store, name), stalls.get(name), performance.now()];
      if (!oldest) continue;
      if (!isReachable(machine)) {
        stalls.delete(name);
        if (Math.abs(Date.now() - oldest.postedAt) > RESEND_TO_ABSENT) postAgain(store, name);
      } else if (stall?.id !== oldest.id) stalls.set(name, { id: oldest.id, since: now, limit: FIRST_RESEND });
      else if (now - stall.since >= stall.limit) {
        stalls.set(name, { id: oldest.id, since: now, limit: Math.min(2 * stall.limit, LONGEST_RESEND) });
        postAgain(store, name);
      }
    }
  };
}
