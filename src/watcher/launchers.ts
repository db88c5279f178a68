// The watcher's side of a project's launchers: their calls, the passes that lead them here, and their waiters.

import { createHash } from 'node:crypto';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { quote } from 'shell-quote';
import { messageOf } from '../../streams/format.js';
import { SECOND } from '../../streams/sensor.js';
import { isLive } from '../agents/presence.js';
import { openSessionOf } from '../agents/sessions.js';
import { tell, waiterPipes, waiterPipesStart } from '../agents/waiters.js';
import { clientNamed, hookVariables } from '../clients/index.js';
import type { Session } from '../clients/session.js';
import { dataPath, statePath } from '../host/paths.js';
import type { Listener } from '../host/pipes.js';
import { isLocal, namespaceOf, pidOf } from '../host/stamps.js';
import { bellFolder } from '../store/bells.js';
import { listFolder, modifiedAt, readText, removeFile, statOf } from '../system/files.js';
import { HookCalls } from './hook-calls.js';
import type { ProjectContext } from './workspace.js';

// The terminal's, which decide how the person is notified.
const TERMINAL_VARIABLES = ['TERM', 'VTE_VERSION'];
const NEW_PIPE_FOR = 10 * SECOND;

type Pass = readonly [path: string, text: string];

export class Launchers {
  readonly #context: ProjectContext;
  readonly #project: string;
  /** It lies in the data folder, because sandboxed agents may write the state folder and could pose as a hook. */
  readonly #queue: string;
  readonly #calls: HookCalls;
  #listening: Promise<void> | undefined;
  #listener: (Listener & { readonly inode?: number }) | undefined;
  #sessions: readonly Session[] = [];
  #passes = new Map<string, string>();
  #wanted: { readonly basis: string; readonly passes: readonly Pass[] } | undefined;
  readonly #waiters = new Map<string, { readonly agentId: number; close(): void }>();

  constructor(context: ProjectContext, project: string) {
    const { host } = context;
    const name = createHash('sha256')
      .update([project, statePath(host), namespaceOf(host)].join('\0'))
      .digest('hex');
    this.#context = context;
    this.#project = project;
    this.#queue = dataPath(host, 'run', 'queues', name.slice(0, 16));
    this.#calls = new HookCalls(context, project);
  }

  /** Takes the hooks of these sessions from now on, and of no others. */
  serve(sessions: readonly Session[]): void {
    this.#sessions = sessions;
    if (!this.#listener || statOf(this.#queue)?.ino !== this.#listener.inode) this.#listening ??= this.#listen();
    else this.#issuePasses();
  }

  /** Settles once hooks come here, or it is known that they cannot. */
  async whenListening(): Promise<void> {
    await this.#listening;
  }

  /** Sends new hooks to Node, and finishes those that are on their way here. */
  async close(): Promise<void> {
    this.#sessions = [];
    this.#context.attempt(() => this.#issuePasses());
    await this.#listening;
    await this.#listener?.close();
    this.#calls.close();
    for (const waiter of this.#waiters.values()) waiter.close();
  }

  async #listen(): Promise<void> {
    const { host, warn } = this.#context;
    try {
      await this.#listener?.close();
      const listener = await host.pipes.listen(this.#queue, dataPath(host, 'run', 'calls'), (call) =>
        this.#calls.take(call),
      );
      this.#listener = { ...listener, inode: statOf(this.#queue)?.ino };
      this.#listening = undefined;
      this.#adoptPasses();
      this.#issuePasses();
    } catch (error) {
      // It is not tried again, since the cause would be the same.
      warn(`each hook starts Node, since the watcher cannot make its pipe: ${messageOf(error)}`);
    }
  }

  /** A watcher that was killed leaves its passes, and those of sessions that have ended would stay for good. */
  #adoptPasses(): void {
    const folder = dataPath(this.#context.host, 'run', 'passes');
    for (const path of listFolder(folder).map((name) => join(folder, name))) {
      const text = readText(path);
      if (text?.includes(basename(this.#queue))) this.#passes.set(path, text);
    }
  }

  #issuePasses(): void {
    const { host } = this.#context;
    const folder = dataPath(host, 'run', 'passes');
    const passes = this.#wantedPasses(folder);
    const present = new Set(listFolder(folder));
    for (const [path, text] of passes) {
      if (this.#passes.get(path) === text && present.has(basename(path))) continue;
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writeFileSync(`${path}.new`, text, { mode: 0o600 });
      renameSync(`${path}.new`, path);
    }
    // Another watcher may serve the session by now, and that one's pass must stay.
    for (const [path, text] of this.#passes) if (!passes.has(path) && readText(path) === text) removeFile(path);
    this.#passes = passes;
  }

  /** Every round asks, and the sessions seldom change. */
  #wantedPasses(folder: string): Map<string, string> {
    const sessions = this.#sessions.map((one) => [one.agentId, one.harness, one.sessionId, one.process].join());
    const basis = JSON.stringify([this.#listener?.descriptor, sessions.sort()]);
    if (basis !== this.#wanted?.basis) {
      const bells = bellFolder(this.#context.host, this.#project);
      this.#wanted = { basis, passes: this.#sessions.flatMap((session) => this.#passOf(session, folder, bells)) };
    }
    return new Map(this.#wanted.passes);
  }

  #passOf({ agentId, harness, sessionId, process }: Session, folder: string, bells: string): Pass[] {
    const { host } = this.#context;
    const client = clientNamed(harness);
    if (!client || !this.#listener || !/^[\w-]{1,200}$/.test(sessionId)) return [];
    const variables = [...hookVariables(client), ...TERMINAL_VARIABLES].map((name) => `\${${name}+"${name}=$${name}"}`);
    const values = {
      watcher: host.pid,
      descriptor: this.#listener.descriptor,
      queue: this.#queue,
      client_pid: pidOf(process),
      pipes: waiterPipesStart(bells, agentId),
      project: this.#project,
      variables: variables.join(' '),
    };
    const lines = Object.entries(values).map(([name, value]) => `${name}=${quote([`${value}`])}`);
    return [[`${folder}/${harness}-${sessionId}`, `${lines.join('\n')}\n`]];
  }

  /** Holds the pipe of each live agent's newest waiter, which so learns of this watcher's death, and dismisses the rest. */
  holdWaiters(): void {
    const { host, store } = this.#context;
    const served = new Set(this.#sessions.map(({ agentId }) => agentId));
    const present = waiterPipes(host, this.#project);
    for (const { agentId, path } of present) {
      if (!served.has(agentId) && !isLive(store, agentId)) tell(host, path, 'leave');
      else if (!served.has(agentId) && this.#isElsewhere(agentId)) {
        // One that is held here was left behind when its session was resumed there.
        if (this.#waiters.has(path)) tell(host, path, 'leave');
      } else if (!this.#waiters.has(path)) this.#hold(agentId, path);
    }
    const paths = new Set(present.map(({ path }) => path));
    for (const [path, waiter] of this.#waiters) if (!paths.has(path) && this.#waiters.delete(path)) waiter.close();
  }

  /** Its session runs in another pid namespace, which has a watcher of its own. */
  #isElsewhere(agentId: number): boolean {
    const { host, store } = this.#context;
    const session = openSessionOf(store, agentId);
    return !!session && !isLocal(host, session.process);
  }

  #hold(agentId: number, path: string): void {
    const { host } = this.#context;
    const pipe = host.pipes.open(path, 'held');
    if (pipe) {
      for (const [older, waiter] of this.#waiters) if (waiter.agentId === agentId) tell(host, older, 'leave');
      this.#waiters.set(path, { agentId, close: pipe.close });
    } else if (host.now() - modifiedAt(path) > NEW_PIPE_FOR) removeFile(path);
  }
}
