import { createHash } from 'node:crypto';
import { createInbox, type Msg } from '@nats-io/transport-node';
import {
  concatMap,
  defer,
  distinctUntilChanged,
  filter,
  interval,
  map,
  merge,
  mergeMap,
  type Observable,
  Subject,
  startWith,
  tap,
  throttleTime,
} from 'rxjs';
import * as z from 'zod';
import { SECOND } from '../../../streams/sensor.js';
import { machineName, time, token } from '../../machines/fields.js';
import { MACHINE_NAME } from '../../machines/link-file.js';
import { BEAT_EVERY, noteHeard, noteLinked, noteUnlinked, partStamp } from '../../machines/machines.js';
import { type RemoteClone, remoteClones } from '../../machines/remote-agents.js';
import type { Store } from '../../store/store.js';
import type { Context } from '../context.js';
import { BEATS, ownerSchema, pingSubject, type Server } from '../nats/server.js';
import { inTurn, messagesOn } from '../nats/streams.js';
import { decode, encode } from '../wire.js';
import { keepPart, PARTS, refusing, stampedSchema } from './all.js';
import { answering, asking, type Offer, type Offered } from './offers.js';
import { type Part, valueFor } from './part.js';

// A beat says that a machine is there, and carries what has changed of the parts that every machine may know. The bucket
// has that too, for a machine that starts later or finds by the stamps that it has missed one. The rest is only offered.

const stampOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);

const beatSchema = z.object({
  machine: machineName,
  now: time,
  unlinked: z.boolean().default(false),
  stamps: z.record(z.string(), token).default({}),
  offers: z.record(z.string(), token).default({}),
  parts: z.record(z.string(), z.unknown()).default({}),
});

/** Tells the others of this machine, and stores what they tell. `changes` emits when a part may have changed. */
export function beats(context: Context, server: Server, changes: Observable<unknown>): Observable<unknown> {
  const { host, store, machine: own } = context;
  const { connection, machines } = server;
  const stamps: Record<string, string> = {};
  const offers = new Map<string, Offer>();
  const offered = new Subject<Offered>();
  const rosters = new Subject<void>();
  const answers = createInbox();
  let lastBeat: number | undefined;

  function beat(parts = {}): Uint8Array {
    const offerStamps = Object.fromEntries([...offers].map(([name, { stamp }]) => [name, stamp]));
    return encode({ machine: own, now: host.now(), stamps, offers: offerStamps, parts });
  }

  async function tell(): Promise<void> {
    const clones = remoteClones(store);
    for (const [name, part] of Object.entries(PARTS)) {
      const whole = await part.read(context);
      const value = valueFor(part, whole, []);
      const stamp = stampOf(value);
      const isNew = stamp !== stamps[name];
      if (isNew) await machines.put(`${own}.${name}`, encode({ stamp, value }));
      stamps[name] = stamp;
      const isNewOffer = !!part.only && offer(name, part, whole, clones);
      if (isNew || isNewOffer) publish(isNew ? { [name]: value } : {});
    }
    if (host.monotonic() - (lastBeat ?? 0) > 0.9 * BEAT_EVERY) publish();
  }

  /** Returns whether any machine would be told something new. */
  function offer(name: string, part: Part, whole: unknown, clones: readonly RemoteClone[]): boolean {
    const shared = valueFor(part, whole, clones);
    const sharedStamp = stampOf(shared);
    // While nothing is shared, it does not matter who has which clone.
    const stamp = sharedStamp === stamps[name] ? sharedStamp : stampOf([sharedStamp, clones]);
    if (stamp === offers.get(name)?.stamp) return false;
    const clonesOn = (machine: string): RemoteClone[] => clones.filter((clone) => clone.machine === machine);
    offers.set(name, { stamp, valueFor: (machine) => valueFor(part, shared, clonesOn(machine)) });
    return true;
  }

  function publish(parts = {}): void {
    // The first is answered, so that a relay knows at once who is there.
    connection.publish(BEATS, beat(parts), { reply: lastBeat === undefined ? answers : undefined });
    lastBeat = host.monotonic();
  }

  async function hear(message: Msg): Promise<void> {
    const { machine, now, unlinked, stamps: theirs, offers: theirOffers, parts } = decode(beatSchema, message.data);
    if (machine === own) return;
    if (unlinked) return noteUnlinked(store, machine);
    store.write(() => {
      noteLinked(store, machine);
      noteHeard(store, machine, now);
    });
    for (const name of Object.keys(PARTS)) {
      const stamp = theirs[name];
      if (!stamp || name in theirOffers || stamp === partStamp(store, machine, name)) continue;
      if (name in parts) keepPart(store, machine, name, { stamp, value: parts[name] });
      else await refusing(context, `the ${name} of ${machine}`, () => fetchPart(store, server, machine, name));
      if (name === 'roster') rosters.next();
    }
    offered.next({ machine, stamps: theirOffers });
    if (message.reply) message.respond(beat());
  }

  // With nobody there, the server answers with an empty message.
  const answered = messagesOn(connection, answers).pipe(filter(({ data }) => data.length > 0));
  const heard = merge(messagesOn(connection, BEATS), answered);
  const newClones = rosters.pipe(
    throttleTime(SECOND, host.scheduler, { leading: true, trailing: true }),
    map(() => stampOf(remoteClones(store))),
    distinctUntilChanged(),
  );
  const reasonsToTell = merge(changes, newClones, interval(BEAT_EVERY, host.scheduler));
  return merge(
    answering(context, server, offers),
    asking(context, server, offered),
    messagesOn(connection, pingSubject(own)).pipe(tap((message) => message.respond())),
    heard.pipe(concatMap((message) => refusing(context, 'a beat', () => hear(message)))),
    defer(() => catchUp(context, server)).pipe(mergeMap(() => reasonsToTell.pipe(startWith(0), inTurn(tell)))),
  );
}

/** Learns of every machine, also of those that are away. */
export async function catchUp(context: Context, server: Server): Promise<void> {
  const { store } = context;
  const names: string[] = [];
  for await (const key of await server.machines.keys('*')) names.push(key);
  for (const machine of names.filter((name) => name !== context.machine && MACHINE_NAME.test(name))) {
    await refusing(context, `the record of ${machine}`, async () => {
      const entry = await server.machines.get(machine);
      if (!entry || decode(ownerSchema, entry.value).unlinked) return noteUnlinked(store, machine);
      noteLinked(store, machine);
      for (const [name, { only }] of Object.entries(PARTS)) if (!only) await fetchPart(store, server, machine, name);
    });
  }
}

async function fetchPart(store: Store, { machines }: Server, machine: string, name: string): Promise<void> {
  const entry = await machines.get(`${machine}.${name}`);
  if (entry?.operation === 'PUT') keepPart(store, machine, name, decode(stampedSchema, entry.value));
}
