// Every command that blocks waits here. This uses no RxJS operator, which would slow the start of `attend lock`.
import { mkdirSync } from 'node:fs';
import { DAY } from '../../../streams/sensor.js';
import type { Agent } from '../../agents/agents.js';
import { addWait, dropWait, renewWait, WAIT_HEARTBEAT, type Waiting } from '../../agents/waits.js';
import type { Host } from '../../host/host.js';
import { type Bell, bellFolder, ring } from '../../store/bells.js';
import type { Store } from '../../store/store.js';
import { locksAroundUs } from '../locks/nesting.js';
import { declareDeadlock } from './deadlocks.js';

export const MAX_WAIT = DAY;

export interface GaveUp {
  readonly reason: 'timeout' | 'deadlock';
  /** For a deadlock, it names the cycle. */
  readonly detail: string;
}

export type Outcome<T> = { readonly value: T } | GaveUp;

export interface Wanted<Hopeless = never> extends Pick<Waiting, 'kind' | 'scope' | 'name' | 'lifeline'> {
  /** In milliseconds, of which a suspend uses none. With 0 there is one attempt. */
  readonly timeout: number;
  /** Only a lock has slots. The default is 1. */
  readonly slots?: number;
  /** The agents that stand in the way now. */
  on?(): readonly number[];
  /** Is called once, if the first attempt fails and the wait begins. */
  onBlocked?(): void;
  /** Gives a reason of the caller's own to end the wait early. */
  whyHopeless?(): Hopeless | undefined;
  /** Ends the wait, which then throws the signal's reason. */
  readonly signal?: AbortSignal;
}

/** Gives undefined to go on waiting. No transaction is open around it. The id is its place among `waiters`. */
type Attempt<T> = (waitId?: number) => T | undefined | Promise<T | undefined>;

const TIMED_OUT: GaveUp = { reason: 'timeout', detail: 'the wait timed out' };

// A process that dies rings no bell, and neither does a cycle or a permission prompt.
const CHECK_EVERY = 250;
const SEEK_CYCLE_EVERY = 500;

/** Makes one attempt, and if that fails, records a wait and keeps trying. */
export async function waitFor<T>(store: Store, me: Agent, wanted: Wanted, attempt: Attempt<T>): Promise<Outcome<T>> {
  const end = store.host.monotonic() + wanted.timeout;
  wanted.signal?.throwIfAborted();
  const value = await attempt();
  if (value !== undefined) return { value };
  if (wanted.timeout <= 0) return TIMED_OUT;
  const id = beginWait(store, me, wanted);
  try {
    wanted.onBlocked?.();
    return await keepTrying<T, never>(store, id, { ...wanted, timeout: end - store.host.monotonic() }, attempt);
  } finally {
    dropWait(store, id);
    // The next in a queue may be first now.
    ring(store.host, 'sharing');
  }
}

/** Returns the id of the wait, which its caller has to drop. */
export function beginWait(store: Store, me: Agent, wanted: Wanted): number {
  const { kind, scope, name, lifeline, slots = 1, timeout, on } = wanted;
  const until = store.host.now() + Math.ceil(timeout);
  const inside = locksAroundUs(store);
  return addWait(store, { kind, scope, name, lifeline, slots, agentId: me.id, on: on?.() ?? [], inside, until });
}

/** Makes an attempt at once, and again at each ring of a bell. */
export async function keepTrying<T, Hopeless = never>(
  store: Store,
  id: number,
  { kind, timeout, on, whyHopeless, signal }: Wanted<Hopeless>,
  attempt: Attempt<T>,
): Promise<Outcome<T> | Hopeless> {
  const { host } = store;
  const end = host.monotonic() + timeout;
  const bell = listen(host, [kind === 'answer' ? 'mail' : 'sharing', 'presence'], signal);
  let renewAt = host.monotonic() + WAIT_HEARTBEAT;
  // Most turns at a lock come sooner than a search for cycles would pay. An answer never does.
  let seekCycleAt = host.monotonic() + (kind === 'answer' ? 0 : SEEK_CYCLE_EVERY);
  try {
    while (true) {
      signal?.throwIfAborted();
      store.assertPresent();
      const value = await attempt(id);
      if (value !== undefined) return { value };
      const now = host.monotonic();
      if (now >= renewAt) {
        renewAt = now + WAIT_HEARTBEAT;
        renewWait(store, id, on?.() ?? [], end - now);
      }
      if (now >= seekCycleAt) {
        seekCycleAt = now + SEEK_CYCLE_EVERY;
        const detail = declareDeadlock(store, id);
        if (detail) return { reason: 'deadlock', detail };
      }
      const givenUp = whyHopeless?.() ?? (now >= end ? TIMED_OUT : undefined);
      if (givenUp) return givenUp;
      await bell.next(Math.min(CHECK_EVERY, Math.ceil(end - now)));
    }
  } finally {
    bell.close();
  }
}

function listen(host: Host, bells: readonly Bell[], signal?: AbortSignal) {
  let hasRung = false;
  let wake: (() => void) | undefined;
  let stopWatching: (() => void) | undefined;
  function rouse(): void {
    hasRung = true;
    wake?.();
  }
  try {
    mkdirSync(bellFolder(host), { recursive: true, mode: 0o700 });
    stopWatching = host.watch(bellFolder(host), (name) => bells.includes(name as Bell) && rouse(), rouse);
  } catch {
    // Where file watching is unavailable, the regular checks still find the news.
  }
  signal?.addEventListener('abort', rouse);
  return {
    /** Returns at a ring, also one since its last return, or after that many milliseconds. */
    async next(within: number) {
      const timer = host.scheduler.schedule(rouse, hasRung ? 0 : within);
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
      timer.unsubscribe();
      hasRung = false;
    },
    close() {
      stopWatching?.();
      signal?.removeEventListener('abort', rouse);
    },
  };
}
