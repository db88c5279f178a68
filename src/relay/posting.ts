import { audit, defer, interval, map, merge, type Observable, startWith, tap, timer } from 'rxjs';
import { HOUR, SECOND } from '../../streams/sensor.js';
import { isReachable, linkedMachines, type Machine } from '../machines/machines.js';
import { machinesToPostTo, nextEntries, notePosted, oldestPosted, postAgain } from '../machines/outbox.js';
import { relayState, updateRelay } from '../machines/relay-state.js';
import type { Store } from '../store/store.js';
import type { Context } from './context.js';
import type { Server } from './nats/server.js';
import { inTurn } from './nats/streams.js';

// Nobody waits for receipts of either kind, so they wait for mail to ride with. That spares a large fleet half of its
// packets. The longest wait stays well short of the first resend.
const WAIT_A_MACHINE = 200;
const LONGEST_WAIT = 2 * SECOND;
const FIRST_RESEND = 4 * SECOND;
const LONGEST_RESEND = 30 * SECOND;
// This serves two machines that are never on at once. More often would fill the stream with copies.
const RESEND_TO_ABSENT = 6 * HOUR;

/** Posts the outbox and the receipts, and again what gets no receipt. `filled` emits when the outbox may have grown. */
export function posting(context: Context, server: Server, filled: Observable<unknown>): Observable<unknown> {
  const { host, store, receipts, machine: from } = context;
  let patience = 0;

  async function post(machine: string, hasEntries: boolean): Promise<void> {
    const { after = null, entries = [] } = hasEntries ? nextEntries(store, machine) : {};
    await server.post(machine, { from, after, entries, taken: receipts.take(machine) });
    const ids = entries.map(({ id }) => id);
    if (hasEntries) notePosted(store, machine, ids);
  }

  // Each machine gets a packet by turns, so that one's backlog holds up no other.
  async function postDue(): Promise<void> {
    for (;;) {
      const queues = machinesToPostTo(store, patience);
      const due = new Set([...queues, ...receipts.creditors(patience)]);
      if (due.size === 0) return;
      await Promise.all([...due].map((machine) => post(machine, queues.includes(machine))));
    }
  }

  return defer(() => {
    if (relayState(store)?.stream !== server.created) {
      postAgain(store, null);
      updateRelay(store, { stream: server.created });
    }
    const resend = resender(store);
    const ticks = interval(SECOND, host.scheduler).pipe(
      map(() => linkedMachines(store)),
      tap((machines) => {
        patience = Math.min(LONGEST_WAIT, WAIT_A_MACHINE * Math.max(0, machines.length - 1));
        resend(machines);
      }),
    );
    const owed = receipts.added.pipe(audit(() => timer(patience + WAIT_A_MACHINE, host.scheduler)));
    return merge(filled, ticks, owed).pipe(startWith(0), inTurn(postDue));
  });
}

/** A queue is posted again once its oldest entry has stayed the same for a while, and then at longer intervals. */
function resender(store: Store): (machines: readonly Machine[]) => void {
  const stalls = new Map<string, { id: number; since: number; limit: number }>();
  return (machines) => {
    for (const machine of machines) {
      const { name } = machine;
      const oldest = oldestPosted(store, name);
      if (!oldest) continue;
      const stall = stalls.get(name);
      const now = store.host.monotonic();
      if (!isReachable(store.host, machine)) {
        stalls.delete(name);
        if (store.host.now() - oldest.postedAt > RESEND_TO_ABSENT) postAgain(store, name);
      } else if (stall?.id !== oldest.id) stalls.set(name, { id: oldest.id, since: now, limit: FIRST_RESEND });
      else if (now - stall.since >= stall.limit) {
        stalls.set(name, { id: oldest.id, since: now, limit: Math.min(2 * stall.limit, LONGEST_RESEND) });
        postAgain(store, name);
      }
    }
  };
}
