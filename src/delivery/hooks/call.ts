import { messageOf } from '../../../streams/format.js';
import { admitGuest, sessionResumedBy } from '../../agents/presence.js';
import { afterHook } from '../../agents/states.js';
import type { Client } from '../../clients/client.js';
import type { HookEvent, HookKind } from '../../clients/hook-event.js';
import type { Session } from '../../clients/session.js';
import { logFailure } from '../../host/failure-log.js';
import type { Host } from '../../host/host.js';
import { isAlive, isLocal, launcherPid, pidOf, stampOf } from '../../host/stamps.js';
import type { Store } from '../../store/store.js';
import { StoreError } from '../../store/store-error.js';
import { MAX_PATH } from '../../system/files.js';
import type { Json } from '../../system/json.js';

/** One run of a hook. Another process than the hook's own may answer it, and may do so late. */
export interface HookCall {
  /** It starts with the time of the hook. A call that is repeated has the same id, and is applied once. */
  readonly id: string;
  /** The outside as the hook sees it: its variables, its folder and the processes above it. */
  readonly caller: Host;
  readonly client: Client;
  readonly event: HookEvent;
}

/** Nothing for a payload that attend does not use. */
export function eventOf(host: Host, client: Client, payload: Json): HookEvent | undefined {
  const event = client.read(host, payload);
  // No folder has a longer path, and walking up all of one would hold the watcher for minutes.
  return event && { ...event, cwd: event.cwd.slice(0, MAX_PATH) };
}

export const newCallId = (host: Host): string => `${host.now()}-${host.random().toString(36).slice(2)}`;

export const timeOfCall = ({ id }: HookCall): number => Number.parseInt(id, 10);

// A session cannot change its process in the middle of a turn.
const WITHIN_A_TURN: readonly HookKind[] = ['before', 'tools', 'delegate', 'permission', 'stop'];

/** The stamp of the client that ran the hook. `known` is the last session of the agent that has had the hook's id. */
export function clientProcessOf({ caller, client, event }: HookCall, known: Session | undefined): string {
  if (event.clientProcess) return event.clientProcess;
  const named = client.marks(caller)?.pid;
  // Looking at processes takes a run of ps on macOS, so most hooks go by what is stored.
  const isWithinTurn = WITHIN_A_TURN.includes(event.kind);
  if (known && (named ? named === pidOf(known.process) : isWithinTurn && !hasLiveGuest(caller, known))) {
    // A new client that was given the same pid would have begun with a start or a prompt.
    const isUnchanged = named && isWithinTurn ? isLocal(caller, known.process) : isAlive(caller, known.process);
    if (isUnchanged) return known.process;
  }
  const found = stampOf(caller, named ?? launcherPid(caller));
  // By the time that a late call is applied, the shell that ran it has gone.
  return known && !named && isAlive(caller, found) === false ? known.process : found;
}

const hasLiveGuest = (host: Host, { guest }: Session): boolean =>
  !!guest && isAlive(host, guest, { quick: true }) === true;

export const isHeadless = ({ caller, client }: HookCall, clientProcess: string): boolean =>
  client.isHeadless?.(caller, pidOf(clientProcess)) ?? false;

/** Whether the hook is a guest's, which changes nothing and is told nothing. */
export function isFromGuest(store: Store, call: HookCall, clientProcess: string): boolean {
  const client = { ...call.client, isHeadless: () => isHeadless(call, clientProcess) };
  const resumed = sessionResumedBy(store, client, call.event.sessionId, clientProcess);
  if (resumed) admitGuest(store, resumed, clientProcess);
  return !!resumed;
}

/** Notes the call as applied, and returns whether it is new. Call it in the transaction that applies it. */
export function isFirstTime(store: Store, { id }: HookCall): boolean {
  return store.run('INSERT OR IGNORE INTO hook_calls (id, at) VALUES (?, ?)', id, store.host.now()) > 0;
}

/** When the calls that a hook reports began at the earliest. A subagent's hooks come while its parent's call still runs. */
export function startOfCalls(session: Session, event: HookEvent, at: number): number {
  const endsCalls = afterHook(session, event, at).ownHookAt !== undefined;
  return Math.min(at, (endsCalls ? session.ownHookAt : null) ?? session.hookAt ?? at);
}

/** Runs a part of a hook whose failure must stop neither the agent's tool nor its mail. A busy store is tried again. */
export async function failingAlone<T>(host: Host, work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof StoreError) throw error;
    logFailure(
      host,
      'guard',
      error instanceof Error && error.name === 'TimeoutError' ? 'git took too long' : messageOf(error),
    );
    return undefined;
  }
}
