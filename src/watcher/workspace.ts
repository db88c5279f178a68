import { mkdirSync } from 'node:fs';
import { defer, filter, type Observable, share } from 'rxjs';
import { messageOf } from '../../streams/format.js';
import type { Post } from '../sessions/agents.js';
import { identify } from '../sessions/identity.js';
import { type Bell, doorbellPath } from '../store/doorbell.js';
import { Store } from '../store/store.js';
import { diagnose } from '../system/output.js';
import { locate, type Place } from '../system/place.js';
import { watchFolder } from '../system/watch-folder.js';

/** What every real port needs: who is watching, where, and the store. */
export interface Workspace extends Post {
  readonly store: Store;
  readonly cwd: string;
  readonly place: Place;
  /** A hook launched this watcher, so hooks deliver the mail and the first contract. */
  readonly detached: boolean;
  diagnose(message: string): void;
  /** Says each distinct message once. */
  warn(message: string): void;
  /** For work that may fail without ending the run, such as a write to a busy store. A failure is a warning. */
  attempt<T>(work: () => T): T | undefined;
  bell(bell: Bell): Observable<unknown>;
  /** Closes the store. */
  unsubscribe(): void;
}

export interface WorkspaceOptions {
  readonly agent?: string;
  /** Instead of a name, which may change. */
  readonly agentId?: number;
  readonly cwd?: string;
  readonly detached?: boolean;
  readonly onDiagnostic?: (message: string) => void;
}

// Waiting for a lock blocks every sensor, so a watcher gives up sooner than a command.
const TIMEOUT = 3000;
const MAX_REMEMBERED_WARNINGS = 100;

export function openWorkspace(options: WorkspaceOptions, store = new Store({ timeout: TIMEOUT })): Workspace {
  const { agent, cwd = process.cwd(), detached = false, onDiagnostic = diagnose } = options;
  const place = locate(cwd);
  const warned = new Set<string>();

  function warn(message: string): void {
    if (warned.has(message) || warned.size >= MAX_REMEMBERED_WARNINGS) return;
    warned.add(message);
    onDiagnostic(message);
  }

  return {
    store,
    cwd,
    place,
    detached,
    agentId: options.agentId ?? identify(store, agent).id,
    worktree: place.worktree,
    diagnose: onDiagnostic,
    warn,
    attempt(work) {
      try {
        return work();
      } catch (error) {
        return void warn(messageOf(error));
      }
    },
    bell: doorbells(warn),
    unsubscribe: () => store.close(),
  };
}

/** Returns a function that gives the rings of one bell. All of them share one file watcher. */
export function doorbells(warn: (message: string) => void): (bell: Bell) => Observable<unknown> {
  const rings = defer(() => {
    mkdirSync(doorbellPath(), { recursive: true, mode: 0o700 });
    return watchFolder(doorbellPath(), { matches: () => true, warn });
  }).pipe(share());
  return (bell) => rings.pipe(filter((name) => name === undefined || name === bell));
}
