import { closeSync, mkdirSync, mkdtempSync, rmdirSync, rmSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { EMPTY, filter, type Observable, tap } from 'rxjs';
import { DAY, SECOND } from '../../streams/sensor.js';
import { openGate, takeSlots } from '../hooks/slots.js';
import { filledSlots } from '../sessions/delivery/filled-slots.js';
import { closeGatesAfterRelease1, isRelease1Mail, passPath, putFile } from '../sessions/delivery/gates.js';
import { isLive, type Presence } from '../sessions/presence.js';
import { openSessionOf } from '../sessions/sessions.js';
import { openPipe, tell, waiterPipes } from '../sessions/wakes/waiters.js';
import { doorbellFolder } from '../store/doorbell.js';
import { leaseOf } from '../store/leases.js';
import { isPrivateFolder, listFolder, modifiedAt, statOf } from '../system/files.js';
import { isLocal, pidOf } from '../system/processes/process-identity.js';
import { watchFolder } from '../system/watch-folder.js';
import type { Commons } from './workspace.js';

const TMPFS = 0x01021994;

/** Payloads hold prompts and file contents, so slots are in memory or nowhere. */
export function slotFolder(before: string | null): string | null {
  if (before && isPrivateFolder(before)) return before;
  const memory = [process.env.XDG_RUNTIME_DIR, '/dev/shm'].find(
    (folder) => folder && statOf(folder) && statfsSync(folder).type === TMPFS,
  );
  if (!memory) return null;
  try {
    for (const path of listFolder(memory)
      .filter((name) => name.startsWith('attend-'))
      .map((name) => join(memory, name))) {
      // Left by a watcher that was killed. One that only rests makes itself another.
      if (isPrivateFolder(path) && Date.now() - modifiedAt(path) > DAY && listFolder(path).length === 0)
        rmdirSync(path);
    }
    return mkdtempSync(join(memory, 'attend-'));
  } catch {
    return null;
  }
}

/** The watcher's side of a project's launchers: their passes, the payloads that they leave, and their waiters. */
export class Launchers {
  #passes: readonly string[] = [];
  readonly #pipes = new Map<string, { readonly agentId: number; readonly pipe: number }>();

  constructor(
    readonly commons: Commons,
    readonly project: string,
  ) {
    // Release 1 rings the mail bell only where its folder exists, and that ring is what closes the gates.
    commons.attempt(() => mkdirSync(doorbellFolder(), { recursive: true, mode: 0o700 }));
  }

  /** Takes each payload as it is left. */
  payloads(slots: string | null): Observable<unknown> {
    const { warn, attempt } = this.commons;
    return slots
      ? watchFolder(slots, warn).pipe(
          filter((name) => !name || !!statOf(join(slots, name))?.size),
          tap(() => attempt(() => this.takePayloads())),
        )
      : EMPTY;
  }

  takePayloads(): void {
    const { store, applied } = this.commons;
    if (filledSlots(store, this.project).length === 0 && !isRelease1Mail()) return;
    store.write(() => {
      closeGatesAfterRelease1();
      for (const agentId of takeSlots(store, this.project)) openGate(store, agentId);
    });
    applied.next();
  }

  issuePasses(sessions: readonly Required<Presence>[]): void {
    const slots = leaseOf(this.commons.store, this.project)?.slots ?? '';
    const paths = sessions.flatMap(({ session }) => {
      const { agentId, process: client } = session;
      const path = passPath(session);
      if (path)
        putFile(
          path,
          `${process.pid} ${agentId} ${pidOf(client)}\n${doorbellFolder(this.project)}/waiter-${agentId}\n${slots}\n`,
        );
      return path ?? [];
    });
    for (const path of this.#passes) if (!paths.includes(path)) rmSync(path, { force: true });
    this.#passes = paths;
  }

  /** Holds the pipe of each live agent's newest waiter, which so learns of this watcher's death, and dismisses the rest. */
  holdWaiters(live: ReadonlySet<number>): void {
    const present = waiterPipes(this.project);
    for (const { agentId, path } of present) {
      if (!live.has(agentId) && !isLive(this.commons.store, agentId)) tell(path, 'leave');
      else if (!live.has(agentId) && this.#isElsewhere(agentId)) {
        // One that is held here was left behind when its session was resumed there.
        if (this.#pipes.has(path)) tell(path, 'leave');
      } else if (!this.#pipes.has(path)) this.#hold(agentId, path);
    }
    for (const [path, { pipe }] of this.#pipes) {
      if (!present.some((waiter) => waiter.path === path) && this.#pipes.delete(path)) closeSync(pipe);
    }
  }

  /** Its session runs in another pid namespace, which has a watcher of its own. */
  #isElsewhere(agentId: number): boolean {
    const session = openSessionOf(this.commons.store, agentId);
    return !!session && !isLocal(session.process);
  }

  #hold(agentId: number, path: string): void {
    const pipe = openPipe(path, 'held');
    // A new one has no reader for a moment.
    if (pipe === undefined) return void (Date.now() - modifiedAt(path) > 10 * SECOND && rmSync(path, { force: true }));
    for (const [older, waiter] of this.#pipes) if (waiter.agentId === agentId) tell(older, 'leave');
    this.#pipes.set(path, { agentId, pipe });
  }
}
