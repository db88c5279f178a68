import type { Host } from '../host/host.js';
import { expandPath, isInside, statePath } from '../host/paths.js';
import { type Json, listOf } from '../system/json.js';

/** How attend's hooks get into one client's settings. Hooks load this, so it describes and `src/setup` does. */
export interface Setup {
  /** The client's own folder in the user's home. */
  folder(host: Host): string;
  /** Its counterpart in a project. */
  readonly projectFolder: string;
  /** Whole files in either that are attend's alone, such as a plugin. With no `file`, the first holds the hooks. */
  readonly ownFiles?: readonly OwnFile[];
  /** The JSON file in either that holds the hooks, beside the user's own settings. */
  readonly file?: string;
  /** In a linked worktree, the client reads that file from the main one. */
  readonly readsMainWorktree?: boolean;
  readonly allowsComments?: boolean;
  readonly rejectsByteOrderMark?: boolean;
  /** Top-level settings without which the client would not read the file. */
  readonly required?: Json;
  hooks?(commands: HookCommands): readonly Hook[];
  /** Entries for `permissions.allow` that let these commands run without asking. */
  permissions?(approved: readonly string[]): readonly string[];
  /** The same, for a client that keeps its rules in files apart. */
  readonly rules?: Rules;
  /** The keys of the list, in the same file as the hooks, of the folders that its sandbox may write. */
  readonly writableFolders?: string[];
  /** The same, for a list in a TOML file of the user's. A project's would hide that one, so none is written there. */
  readonly writableFoldersInToml?: TomlList;
  /** What the user must still do so that every command works in its sandbox. */
  sandboxStep?(where: Omit<Installed, 'files'>): string | undefined;
  /** Without this, the client is not asked for its version. Its program has the client's name. */
  readonly versions?: Versions;
  /** The shell that runs the hooks, where it is one that reads a profile. */
  hookShell?(host: Host): string;
  /** What only the user can do before the hooks run. */
  readonly nextStep?: string;
  /** Where the client keeps transcripts, under its own folder. `*` stands for any name. */
  readonly transcripts?: string;
  /** The settings file that turns on attend's plugin from a marketplace, whose hooks stand in for init's. */
  plugin?(where: Omit<Installed, 'files'>): string | undefined;
  /** What, in the client's other settings, keeps installed hooks from working. */
  checks?(installed: Installed): readonly Finding[];
}

export interface TomlList {
  /** Relative to the client's folder. */
  readonly file: string;
  readonly table: string;
  readonly key: string;
  /** A top-level key with which the client does not use the list. */
  readonly unless: string;
}

export interface Versions {
  /** The oldest that attend has been tested with. */
  readonly oldest: string;
  /** What older ones are known to lack, as the end of a sentence that starts with "It". */
  readonly lacks?: string;
  /** The last version that these settings would break, and how. */
  readonly breaks?: { readonly upTo: string; readonly how: string };
  /** The milliseconds to wait for its answer, where the usual two seconds would not do. */
  readonly timeToTell?: number;
  /** For a client that is slow to start: its npm package, whose version is read instead. */
  readonly package?: string;
}

export interface HookCommands {
  readonly hook: string;
  /** Runs before an edit or a shell command, and may refuse it. */
  readonly guard: string;
  /** Runs before a command, and may approve it. */
  readonly approver: string;
  /** Waits for the wake, then exits 2. */
  readonly waiter: string;
}

export interface Hook {
  readonly event: string;
  readonly handler: Json;
  /** The other fields of the group that wraps the handler. Missing where the client lists handlers bare. */
  readonly group?: Json;
}

/** A hook in the form that Claude Code and Codex share. `fields` follow the command. */
export function commandHook(event: string, command: string, matcher?: string, fields: Json = TIMED): Hook {
  return { event, group: matcher ? { matcher } : {}, handler: { type: 'command', command, ...fields } };
}

/** By this, or by a hook's command in a JSON string, init knows a file as its own. */
export const OWN_MARK = 'Written by `attend init`, which overwrites it.';

interface OwnFile {
  /** Relative to the client's folder. */
  readonly file: string;
  /** For the user, such as "plugin". */
  readonly what: string;
  /** The client ignores such a file in a project. */
  readonly userOnly?: boolean;
  /** It must hold `OWN_MARK`, unless it is JSON with one of the commands. */
  text(commands: HookCommands, approved: readonly string[], host: Host): string;
}

/** Its file must take `#` comments. */
type Rules = Pick<OwnFile, 'file' | 'userOnly'> & { text(approved: readonly string[]): string };

/** One of attend's handlers, and the keys that lead to it in its settings file. */
export interface PlacedHook {
  readonly event: string;
  readonly path: readonly (string | number)[];
  readonly matcher?: unknown;
  readonly handler: Json;
}

export interface Installed {
  readonly host: Host;
  /** The client's own folder. */
  readonly folder: string;
  readonly worktree: string;
  readonly files: readonly { readonly path: string; readonly hooks: readonly PlacedHook[] }[];
  /** The value at these keys in the last of these JSON or TOML files that has one. */
  setting(files: readonly string[], ...keys: string[]): unknown;
}

export interface Finding {
  readonly status: 'problem' | 'warning' | 'ok';
  readonly detail: string;
  readonly fix?: string;
}

/** A hook gives up by itself after 2 s. This leaves room for a machine so busy that Node is slow to start. */
export const TIMEOUT_SECONDS = 10;
const TIMED = { timeout: TIMEOUT_SECONDS };

/** Whether a list of folders in a client's settings takes in the state folder. Relative ones start at `base`. */
export function coversStore(host: Host, folders: unknown, base: string): boolean {
  const paths = listOf(folders).filter((folder) => typeof folder === 'string');
  return paths.some((path) => isInside(statePath(host), expandPath(host, path.replace(/\/\*\*$/, ''), base)));
}
