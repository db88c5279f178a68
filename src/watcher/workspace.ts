import { identify } from '../harnesses/identity.js';
import type { Post } from '../store/agents.js';
import { Store } from '../store/store.js';
import { diagnose } from '../system/output.js';
import { locate, type Place } from '../system/place.js';

/** What every real port needs: who is watching, where, and the store. */
export interface Workspace extends Post {
  readonly store: Store;
  readonly cwd: string;
  readonly place: Place;
  /** Says each distinct message once. */
  warn(message: string): void;
  /** Closes the store. */
  unsubscribe(): void;
}

export interface WorkspaceOptions {
  readonly agent?: string;
  readonly cwd?: string;
  readonly onDiagnostic?: (message: string) => void;
}

// Waiting for a lock blocks every sensor, so a watcher gives up sooner than a command.
const PATIENCE = 3000;
const MAX_REMEMBERED_WARNINGS = 100;

export function openWorkspace({ agent, cwd = process.cwd(), onDiagnostic = diagnose }: WorkspaceOptions): Workspace {
  const place = locate(cwd);
  const store = new Store({ patience: PATIENCE });
  const warned = new Set<string>();
  try {
    return {
      store,
      cwd,
      place,
      agentId: identify(store, agent).id,
      worktree: place.worktree,
      warn(message) {
        if (warned.has(message) || warned.size >= MAX_REMEMBERED_WARNINGS) return;
        warned.add(message);
        onDiagnostic(message);
      },
      unsubscribe: () => store.close(),
    };
  } catch (error) {
    store.close();
    throw error;
  }
}
