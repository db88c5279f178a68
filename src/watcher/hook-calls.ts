import { MINUTE, SECOND } from '../../streams/sensor.js';
import { clientNamed } from '../clients/index.js';
import { applyWhenFree, BLOCK_FOR, keepWatched, serve } from '../delivery/hooks/serve.js';
import { openStore } from '../delivery/open-store.js';
import type { Host } from '../host/host.js';
import type { LauncherCall } from '../host/pipes.js';
import { ring } from '../store/bells.js';
import type { Store } from '../store/store.js';
import { whenMovesAreRead } from './unread-moves.js';
import type { ProjectContext } from './workspace.js';

const TIME_TO_APPLY = 10 * MINUTE;
// A claim on mail lapses after 30 s.
const TIME_TO_CONFIRM = 20 * SECOND;
const RING_AFTER = 50;

/** Answers the hooks that launchers hand to this watcher. */
export class HookCalls {
  readonly #context: ProjectContext;
  readonly #project: string;
  /** Hooks have a connection of their own, which hardly blocks on a busy store. */
  #store: Store | undefined;
  /** The events that wait for a busy store, which are tried one at a time and in order. */
  #backlog = Promise.resolve();
  #isAboutToRing = false;

  constructor(context: ProjectContext, project: string) {
    this.#project = project;
    this.#context = context;
  }

  async take(call: LauncherCall): Promise<void> {
    const { host, store: watchersStore, attempt } = this.#context;
    const client = clientNamed(call.client);
    // A new Node makes a new store, or belongs to the build that has migrated this one.
    if (!client || attempt(() => (this.#store ?? watchersStore).isGone) !== false) return call.finish('declined');
    const store = (): Store => {
      this.#store ??= openStore(host, { timeout: BLOCK_FOR });
      return this.#store;
    };
    let isOurs = false;
    let later: Promise<void> | undefined;
    await serve({
      id: call.id,
      caller: callerOf(host, call),
      client,
      payload: async () => call.payload,
      store,
      isWaiting: call.isWaiting,
      caughtUp: (event) => whenMovesAreRead(host, event),
      print: call.print,
      applyLater: (hookCall) => {
        this.#backlog = this.#backlog.then(() => applyWhenFree(store, hookCall, TIME_TO_APPLY));
        later = this.#backlog;
      },
      keepWatched: (project) => {
        if (project === this.#project) isOurs = true;
        else keepWatched(store(), project);
      },
      timeToConfirm: TIME_TO_CONFIRM,
    });
    if (later) call.dismiss();
    await later;
    call.finish('stored');
    if (isOurs) this.#ringSoon();
  }

  /** Not at once, since the sensors that it stirs would take a core from the launcher as that ends. */
  #ringSoon(): void {
    if (this.#isAboutToRing) return;
    this.#isAboutToRing = true;
    const { host } = this.#context;
    host.scheduler.schedule(() => {
      this.#isAboutToRing = false;
      ring(host, 'hook', this.#project);
    }, RING_AFTER);
  }

  close(): void {
    this.#store?.close();
  }
}

/** The outside as the hook's own process would see it. */
function callerOf(host: Host, { env, parentPid, cwd }: LauncherCall): Host {
  return Object.create(host, {
    env: { value: { ...env, XDG_STATE_HOME: host.env.XDG_STATE_HOME } },
    parentPid: { value: parentPid },
    cwd: { value: () => cwd },
  });
}
