import { realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { gistOf } from '../../streams/shell.js';
import type { HookEvent, ToolUse } from '../harnesses/hook-event.js';
import { type NewActivity, recordActivity } from '../sessions/activity.js';
import type { Store } from '../store/store.js';
import { statOf } from '../system/files.js';
import { isInside } from '../system/paths.js';
import { locate } from '../system/place.js';

type Occasion = Pick<NewActivity, 'agentId' | 'worktree' | 'since' | 'at'>;
type What = Pick<NewActivity, 'kind' | 'subject'> & Partial<NewActivity>;

/** Keeps the files and commands that the agent used, for the sensors that ask who did what. */
export function recordTools(store: Store, { tools = [], cwd }: HookEvent, occasion: Occasion): void {
  function ofFile(kind: 'read' | 'edit', path: string): What[] {
    try {
      const full = resolve(cwd, path);
      if (kind === 'read' && !statOf(full)?.isFile()) return [];
      const folder = statOf(dirname(full)) ? realpathSync.native(dirname(full)) : undefined;
      const file = folder ? join(folder, basename(full)) : full;
      // An agent may work on another worktree's files, and worktrees may lie inside each other.
      const place = folder ? locate(folder) : undefined;
      const worktree = place?.git ? place.worktree : occasion.worktree;
      return isInside(file, worktree) ? [{ kind, worktree, subject: relative(worktree, file) }] : [];
    } catch {
      // A word that is no path, or one that may not be looked at, must not stop the delivery.
      return [];
    }
  }

  function ofUse(use: ToolUse): What[] {
    if (use.kind === 'read' || use.kind === 'edit') return ofFile(use.kind, use.path);
    if (use.kind !== 'command') return [];
    const { command, code = null, callId } = use;
    // A call that is still in doubt can only turn out to be a success.
    const { steps, settled, shown } = gistOf(command, code ?? (callId ? 0 : undefined));
    return [
      ...shown.flatMap((word) => ofFile('read', word)),
      ...steps.map(
        (subject): What => ({ kind: 'command', subject, ...(settled.includes(subject) && { code, callId }) }),
      ),
    ];
  }

  for (const what of tools.flatMap(ofUse)) recordActivity(store, { ...occasion, code: null, ...what });
}
