// One hook from its payload to its printed answer, in the watcher or in a new Node.
import { oneLine, shorten } from '../../../operators/text.js';
import { messageOf } from '../../../streams/format.js';
import type { Client } from '../../clients/client.js';
import type { Answer, HookEvent } from '../../clients/hook-event.js';
import { isFirstFailure, logFailure, loggedFailures } from '../../host/failure-log.js';
import { type Host, sleep } from '../../host/host.js';
import type { HookOutput } from '../../host/pipes.js';
import { ensureRelay } from '../../machines/launch.js';
import { ring } from '../../store/bells.js';
import type { Store } from '../../store/store.js';
import { BusyStoreError } from '../../store/store-error.js';
import { type Json, parseObject } from '../../system/json.js';
import { answer, applyUnanswered, type Reply } from './answer.js';
import { eventOf, type HookCall } from './call.js';
import { ensureWatcher } from './launch.js';

export const MAX_PAYLOAD_BYTES = 16 * 1024 * 1024;
/** How long a hook's store may block on a lock. Longer waits are made of several, so that the thread stays free. */
export const BLOCK_FOR = 20;
const RETRY_AFTER = 30;
// With the start of Node, two of the first and the second end a hook within 2 s.
const TIME_TO_ANSWER = 600;
const TIME_TO_CONFIRM = 600;

/** Whoever ran the hook, and the means by which this process serves it. */
interface Hook extends Omit<HookCall, 'event'> {
  payload(): Promise<string>;
  store(): Store;
  isWaiting(): boolean;
  /** Settles once the sensors have stored what this hook must not miss. */
  caughtUp?(event: HookEvent): Promise<void>;
  /** Settles with whether the text has reached the client. */
  print(output: HookOutput): Promise<boolean>;
  /** Sees to it that the event is stored once the store is free, even if the hook has returned by then. */
  applyLater(call: HookCall): void;
  /** Called with the project of a session that the hook has shown to be live. */
  keepWatched(project: string): void;
  /** How long a delivery may wait to be marked read. What cannot be marked would be said again. */
  readonly timeToConfirm?: number;
}

/** It never fails, and what it could not print is not consumed. */
export async function serve(hook: Hook): Promise<void> {
  const { id, caller, client } = hook;
  let event: HookEvent | undefined;
  let hasPrinted = false;
  function print(output: HookOutput): Promise<boolean> | boolean {
    if (!output.out && !output.err) return true;
    const allowed = hasPrinted ? { err: output.err } : output;
    hasPrinted ||= !!output.out;
    return hook.print(allowed);
  }

  try {
    const payload = await hook.payload();
    if (Buffer.byteLength(payload) > MAX_PAYLOAD_BYTES)
      throw new Error(`the payload is over the limit of ${MAX_PAYLOAD_BYTES / 1024} KiB`);
    const fields = parseObject(payload);
    const approval = client.preapprove?.(caller, fields);
    if (approval) await print({ out: linesOf(approval) });
    event = approval ? undefined : eventOf(caller, client, fields);
    if (!event) return;

    await hook.caughtUp?.(event);
    const reply = await replyTo(hook, { id, caller, client, event });
    const isPrinted = await print(outputOf(client, reply, event));
    const patience = hook.timeToConfirm ?? TIME_TO_CONFIRM;
    await whenFree(caller, patience, () => (isPrinted ? reply.confirm?.() : reply.release?.()));
    if (reply.project) await whenFree(caller, patience, () => hook.keepWatched(`${reply.project}`));
  } catch (error) {
    await complain(hook, event, messageOf(error), print);
  }
}

async function replyTo(hook: Hook, call: HookCall): Promise<Reply> {
  const reply = (): Promise<Reply> =>
    whenFree(call.caller, TIME_TO_ANSWER, () => (hook.isWaiting() ? answer : applyUnanswered)(hook.store(), call));
  try {
    return await reply();
  } catch (error) {
    if (!(error instanceof BusyStoreError)) throw error;
    // That begins before the hook returns, so that the session's next hook is not stored first.
    if (call.event.kind !== 'before') hook.applyLater(call);
    return reply();
  }
}

/** Stores the event of a hook that met a busy store. */
export async function applyWhenFree(store: () => Store, call: HookCall, patience: number): Promise<void> {
  try {
    await whenFree(call.caller, patience, () => keepWatched(store(), applyUnanswered(store(), call).project));
  } catch (error) {
    logFailure(call.caller, `${call.client.name} hook`, `its event was not stored: ${messageOf(error)}`);
  }
}

export function keepWatched(store: Store, project?: string | null): void {
  if (!project) return;
  ring(store.host, 'hook', project);
  ensureWatcher(store, project);
  ensureRelay(store);
}

/** Repeats the work while the store is busy, for that many milliseconds. */
export async function whenFree<T>(host: Host, patience: number, work: () => T | Promise<T>): Promise<T> {
  const end = host.monotonic() + patience;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof BusyStoreError) || host.monotonic() >= end) throw error;
    }
    await sleep(host, RETRY_AFTER);
  }
}

function outputOf(client: Client, given: Answer, event: HookEvent | undefined): HookOutput {
  return { out: linesOf(client.answer(given, event)), err: client.warnsOnStderr ? given.warning : undefined };
}

function linesOf(reply: Json | readonly Json[]): string | undefined {
  const text = [reply]
    .flat()
    .map((line) => JSON.stringify(line))
    .join('\n');
  return text === '{}' ? undefined : text;
}

/** Logs the failure, and tells the user if it is a new one. */
async function complain(
  hook: Hook,
  event: HookEvent | undefined,
  cause: string,
  print: (output: HookOutput) => unknown,
): Promise<void> {
  const { caller, client } = hook;
  const who = `${client.name} ${hook.isWaiting() ? 'hook' : 'late hook'}`;
  const source = event ? `${who}, session ${shorten(oneLine(event.sessionId), 40)}` : who;
  const message = shorten(oneLine(cause), 500);
  // A busy store names its holder, which may differ each time.
  const kindOf = (text: string): string => text.replace(/ locked by .*/, '');
  try {
    const wasTold = loggedFailures(caller).some(
      (old) => old.source === source && kindOf(old.message) === kindOf(message),
    );
    const isNews = logFailure(caller, source, message) ? !wasTold : isFirstFailure(caller, source);
    if (client.warnsOnStderr) await print({ err: `attend: ${message}` });
    else if (isNews && event?.kind !== 'end')
      await print(outputOf(client, { warning: `attend: a hook failed (${message}). Run attend doctor.` }, event));
  } catch {
    // Even the complaint must not break the session.
  }
}
