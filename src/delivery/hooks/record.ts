import { realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { BACKGROUND, type CommandGist, gistOf } from '../../../streams/shell.js';
import { type NewActivity, recordActivity } from '../../agents/activity.js';
import type { Agent } from '../../agents/agents.js';
import type { HookEvent, ToolUse } from '../../clients/hook-event.js';
import { mayPost } from '../../clients/tools.js';
import { isInside } from '../../host/paths.js';
import { type ClaimedUse, findClaimedUses, type Use } from '../../overlap/claimed-edits.js';
import type { WorktreeFile } from '../../overlap/warning.js';
import type { Store } from '../../store/store.js';
import { MAX_PATH, nearestFolder, realFolderOf, statOf } from '../../system/files.js';
import { locateReal } from '../../system/place.js';

type FileKind = 'read' | 'edit';
type Located = { readonly path: string; readonly worktree?: string };
type Occasion = Pick<NewActivity, 'agentId' | 'worktree' | 'since' | 'at'>;
type What = Pick<NewActivity, 'kind' | 'subject'> & Partial<NewActivity>;

/** Keeps the files and commands that the agent used, for the sensors that ask who did what. */
export function recordTools(store: Store, { tools = [], cwd }: HookEvent, occasion: Occasion): void {
  function ofUse(use: ToolUse): What[] {
    const kind = kindOfFiles(use);
    const files = filesOf(use, cwd, occasion.worktree).map(({ worktree, file }) => ({ kind, worktree, subject: file }));
    if (use.kind !== 'command') return files;
    const { code = null, callId } = use;
    const { steps, settled, background } = gistOfUse(use);
    return [
      ...files,
      ...steps.map(
        (subject): What => ({ kind: 'command', subject, ...(settled.includes(subject) && { code, callId }) }),
      ),
      ...(use.background ? steps : background).map(
        (step): What => ({ kind: 'command', subject: `${BACKGROUND} ${step}` }),
      ),
    ];
  }

  const posts: What[] = tools.some(mayPost) ? [{ kind: 'post', subject: '' }] : [];
  for (const what of [...tools.flatMap(ofUse), ...posts]) recordActivity(store, { ...occasion, code: null, ...what });
}

/** The files of any worktree that these tools read, or edit. */
export function filesUsed({ tools = [], cwd }: HookEvent, kind: FileKind, outsideGit?: string): WorktreeFile[] {
  return tools.filter((use) => kindOfFiles(use) === kind).flatMap((use) => filesOf(use, cwd, outsideGit));
}

/** Where these tools meet the claims of others. */
export function claimedFilesUsed(store: Store, agent: Agent, event: HookEvent, ...uses: Use[]): ClaimedUse[] {
  return findClaimedUses(store, agent, uses, (kind) => filesUsed(event, kind, agent.worktree ?? undefined));
}

const kindOfFiles = (use: ToolUse): FileKind => (use.kind === 'edit' ? 'edit' : 'read');

// A hook asks for a command's files and for its steps, and one parse gives both.
const gists = new WeakMap<ToolUse, CommandGist>();

function gistOfUse(use: Extract<ToolUse, { kind: 'command' }>): CommandGist {
  // A call that is still in doubt can only turn out to be a success.
  const gist = gists.get(use) ?? gistOf(use.command, use.code ?? (use.callId ? 0 : undefined));
  gists.set(use, gist);
  return gist;
}

function pathsOf(use: ToolUse): string[] {
  if (use.kind === 'read' || use.kind === 'edit') return [use.path];
  if (use.kind !== 'command') return [];
  return gistOfUse(use).shown.map((word) => (isAbsolute(word) ? word : join(use.folder ?? '', word)));
}

// A hook asks for the same files five times, and finding one takes a dozen system calls.
const located = new WeakMap<ToolUse, Located[]>();

/** `outsideGit` is the worktree to try for a file that is in no repository. */
function filesOf(use: ToolUse, cwd: string, outsideGit?: string): WorktreeFile[] {
  const files = located.get(use) ?? pathsOf(use).flatMap((path) => locateFile(kindOfFiles(use), resolve(cwd, path)));
  located.set(use, files);
  return files.flatMap(({ path, worktree = outsideGit }) =>
    worktree && isInside(path, worktree) ? { worktree, file: relative(worktree, path) } : [],
  );
}

function locateFile(kind: FileKind, given: string): Located[] {
  try {
    const stats = statOf(given);
    if (given.length > MAX_PATH || (kind === 'read' && !stats?.isFile())) return [];
    // A tool follows a link, so the file that it leads to is the one that is used.
    const path = stats ? realpathSync.native(given) : realFolderOf(given);
    // An agent may work on another worktree's files, and worktrees may lie inside each other.
    const place = locateReal(stats ? dirname(path) : nearestFolder(dirname(path)));
    return [{ path, worktree: place.git && place.worktree }];
  } catch {
    // A word that is no path, or one that may not be looked at, must not stop the delivery.
    return [];
  }
}
