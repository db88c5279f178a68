// `attend hook`: a hook in a Node of its own, for when no watcher answers it.

import { messageOf } from '../../../streams/format.js';
import type { Client } from '../../clients/client.js';
import { logFailure } from '../../host/failure-log.js';
import type { Host } from '../../host/host.js';
import { isSwitchedOff } from '../../host/installation.js';
import type { HookOutput } from '../../host/pipes.js';
import { isAlive, launcherPid, stampOf } from '../../host/stamps.js';
import { readStdin, writeErr, writeOut } from '../../host/stdio.js';
import type { Store } from '../../store/store.js';
import { openStore } from '../open-store.js';
import { type HookCall, newCallId } from './call.js';
import { replaceLateWatcher } from './launch.js';
import { applyWhenFree, BLOCK_FOR, keepWatched, MAX_PAYLOAD_BYTES, serve, whenFree } from './serve.js';
import { arm, waitInLauncher } from './waiter.js';

const STDIN_TIMEOUT = 1000;
// Each hook that meets a busy store leaves a Node waiting, so that cannot go on for long.
const TIME_TO_APPLY = 60_000;

/**
 * Returns the exit code, which is 0 whatever fails, unless a waiter is woken. The launcher says in ATTEND_LAUNCHED why it
 * has started Node, in ATTEND_CALL which call a watcher may have applied already, and in ATTEND_PARENT who ran it.
 */
export async function hook(host: Host, client: Client, { waits = false } = {}): Promise<number> {
  const { ATTEND_LAUNCHED: reason, ATTEND_CALL: earlier } = host.env;
  const caller = reason === 'late' || reason === 'busy' ? belowLaunchersParent(host) : host;
  const payload = (): Promise<string> => readStdin(host, MAX_PAYLOAD_BYTES, 'the payload', STDIN_TIMEOUT);
  let opened: Store | undefined;
  function store(): Store {
    // Nobody waits for a waiter, and it must not give up on a busy store.
    opened ??= openStore(host, waits || reason === 'check' ? {} : { timeout: BLOCK_FOR });
    return opened;
  }

  try {
    // A client may take a payload that it could not write for a failed hook.
    if (isSwitchedOff(host)) await payload().catch(() => {});
    else if (waits && !client.waking?.mayWait?.(host)) return 0;
    else if (waits && !reason) return await waitInLauncher(host, client);
    else if (waits) await writeOut(host, arm(store, host, client, await payload()) ?? '');
    else if (reason === 'check') {
      // The calls that wait for the late watcher have nobody else to start its successor.
      const project = await payload();
      await whenFree(host, TIME_TO_APPLY, () => replaceLateWatcher(store(), project));
    } else if (reason === 'busy')
      await applyWhenFree(store, { ...JSON.parse(`${earlier}`), caller, client }, TIME_TO_APPLY);
    else
      await serve({
        id: earlier || newCallId(host),
        caller,
        client,
        payload,
        store,
        isWaiting: () => reason !== 'late',
        print: (output) => print(host, output),
        applyLater: applyInNewNode,
        keepWatched: (project) => keepWatched(store(), project),
      });
  } catch (error) {
    logFailure(host, `${client.name} ${waits ? 'waiter' : 'hook'}`, messageOf(error));
  } finally {
    opened?.close();
  }
  return 0;
}

/** A Node that outlives its hook has been adopted by init, which must not be taken for the client. */
function belowLaunchersParent(host: Host): Host {
  return Object.create(host, { parentPid: { value: Number(host.env.ATTEND_PARENT) || host.parentPid } });
}

async function print(host: Host, { out, err }: HookOutput): Promise<boolean> {
  try {
    if (err) await writeErr(host, `${err}\n`);
    if (out) await writeOut(host, `${out}\n`);
    return true;
  } catch {
    return false;
  }
}

function applyInNewNode({ id, caller, client, event }: HookCall): void {
  // A command may hold a secret, and may be too long for a variable.
  const tools = event.tools?.filter(({ kind }) => kind !== 'command');
  const found = stampOf(caller, client.marks(caller)?.pid ?? launcherPid(caller));
  const clientProcess = event.clientProcess ?? (isAlive(caller, found) === false ? undefined : found);
  const call = JSON.stringify({ id, event: { ...event, tools, clientProcess } });
  caller.startDetached(['hook', client.name], { ...caller.env, ATTEND_LAUNCHED: 'busy', ATTEND_CALL: call }, (error) =>
    logFailure(caller, `${client.name} hook`, `its event was not stored: ${error.message}`),
  );
}
