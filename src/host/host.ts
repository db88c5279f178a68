import type { ChildProcess, SpawnOptions, SpawnSyncOptions, SpawnSyncReturns } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import type { SchedulerLike } from 'rxjs';
import type { ProcessInfo } from '../../streams/sensors/runs.js';
import type { Lifelines } from './lifelines.js';
import type { Pipes } from './pipes.js';

export type Environment = Readonly<Record<string, string | undefined>>;

/**
 * All that one process of attend knows of the outside, apart from the disk. The command runs on `nodeHost()`, and a
 * test runs it on a simulated one.
 */
export interface Host {
  /** The time of day, in milliseconds. It can step either way. */
  now(): number;
  /** Milliseconds on a clock that all processes share. It never steps, and stands still during a suspend. */
  monotonic(): number;
  /** Milliseconds since the machine started, the time that it was suspended included. */
  uptime(): number;
  /** Names the start from which `uptime` counts. Nothing where that cannot be told. It may be slow. */
  bootId(): string | undefined;
  /** Runs every timer. */
  readonly scheduler: SchedulerLike;
  /** A number from 0 up to 1. */
  random(): number;

  readonly env: Environment;
  readonly platform: NodeJS.Platform;
  /** The versions of Node and of the system, for a bug report. */
  runtime(): string;
  readonly uid: number | undefined;
  homeFolder(): string;
  tempFolder(): string;
  hostName(): string;
  /** Throws where the user has no account, as in some containers. */
  accountName(): string;

  readonly pid: number;
  readonly parentPid: number;
  /** The words after `attend`. */
  readonly args: readonly string[];
  /** The Node that runs this process. */
  readonly nodeFile: string;
  /** The command's own entry file. It can still be named once attend has been uninstalled. */
  entryFile(): string;
  /** Throws if the folder has been removed. */
  cwd(): string;
  chdir(folder: string): void;
  /** Returns a function that stops listening. */
  onSignal(signal: NodeJS.Signals, listener: () => void): () => void;
  /** Gives the process another name in the process table. */
  setTitle(name: string): void;
  /** Ends the process, whatever it still has open. */
  exit(code?: number): void;
  /** The listener runs however the process ends, unless by a signal. Returns a function that stops listening. */
  onExit(listener: () => void): () => void;
  /** Tells of the uncaught error that is about to end the process. */
  onCrash(listener: (error: unknown) => void): void;
  /** From now on, an uncaught error goes to the listener and the process carries on. */
  catchUncaught(listener: (error: unknown) => void): void;
  /** Leads to the parent, if that started this process with a channel for messages. */
  readonly parentChannel: { send(message: object): void; onMessage(listener: (message: unknown) => void): void };

  readonly stdin: Readable & { readonly isTTY?: boolean; readonly isRaw?: boolean; setRawMode?(raw: boolean): unknown };
  readonly stdout: Writable & { readonly isTTY?: boolean; readonly columns?: number; readonly rows?: number };
  readonly stderr: Writable & { readonly isTTY?: boolean };

  /** The machine's memory, and that of each cgroup which limits this process to less. */
  memory(): Promise<MemoryPool[]>;

  readonly processes: ProcessTable;
  readonly lifelines: Lifelines;
  readonly pipes: Pipes;
  /** The environment and the folder are this process's, unless they are given. Most callers want `run`. */
  spawn(file: string, args: readonly string[], options?: SpawnOptions): ChildProcess;
  /** Blocks the thread, so the watcher may not use it. */
  spawnSync(file: string, args: readonly string[], options?: SpawnSyncOptions): SpawnSyncReturns<Buffer>;
  /** Starts one of attend's commands that outlives its caller. Returns the pid, unless it could not start. */
  startDetached(args: readonly string[], env: Environment, onError: (error: Error) => void): number | undefined;

  /** Only the forges that the user has named are reached this way. */
  fetch(url: string, init: RequestInit): Promise<Response>;

  /**
   * Tells of each name that changes in a folder, or of a file itself. With no name, anything may have changed. Returns a
   * function that stops watching.
   */
  watch(path: string, listener: (name: string | undefined) => void, onError: (error: unknown) => void): () => void;
}

export interface ProcessFacts {
  readonly name: string;
  readonly parent: number;
  /** Tells a process from a later one with the same pid. */
  readonly start: string;
}

export interface ProcessDetails extends ProcessFacts {
  readonly pid: number;
  readonly startedAt: number;
  readonly argv: readonly string[];
  /** It leads a process group on a terminal, as a shell there does, and each command that is typed into one. */
  readonly isTerminalJob: boolean;
  /** The bytes that it has in memory. */
  memory(): number;
  /** The environment that it was started with. */
  variables(): Environment;
}

/** Memory that some processes share. Sizes are bytes. */
export interface MemoryPool {
  /** Every process that draws on the pool has the same name for it. */
  readonly name: string;
  readonly total: number;
  /** What programs could still get without swapping, which includes the cache of files. */
  readonly available: number;
  has(pid: number): boolean;
}

export interface ProcessLine {
  readonly pid: number;
  readonly parent: number;
  readonly name: string;
  /** Its words, joined by spaces. */
  readonly commandLine: string;
}

/** The words that started a process. */
export interface Words extends ReadonlyArray<string> {
  /** Only Linux keeps the arguments apart. Elsewhere one with spaces in it comes as several words. */
  readonly areCutAtSpaces?: boolean;
}

/** Where only ps can tell that a pid was reused, `quick` never asks it and `afresh` always does. */
export interface LivenessOptions {
  readonly quick?: boolean;
  readonly afresh?: boolean;
}

/** The processes that this one can see. */
export interface ProcessTable {
  /** The pid namespace. It is empty on a system that has none. */
  namespace(): string;
  /**
   * For work that keeps others waiting, such as a transaction. Where looking at processes takes a run of ps, the work goes
   * by a table that was taken before it. Only the facts of a newer process, and what is asked `afresh`, still run ps.
   */
  holding<T>(work: () => T): T;
  /** Nothing if the process has ended. */
  factsOf(pid: number): ProcessFacts | undefined;
  /** With an empty `start`, any process that has the pid will do. Undefined if a sandbox refuses to tell. */
  isAlive(pid: number, start: string, options?: LivenessOptions): boolean | undefined;
  /** Throws if there is no such process. A negative pid names a process group. */
  kill(pid: number, signal: NodeJS.Signals): void;
  /** None if the process cannot be seen. */
  commandLineOf(pid: number): Words;
  /** Whether its stdin or stdout is known to be no terminal. */
  isRedirected(pid: number): boolean;
  /** Whether it has a controlling terminal. */
  hasTerminal(pid: number): boolean;
  /** Whether it has a child that it started after that time, with `NAME=value` among its variables. */
  hasChildSince(pid: number, since: number, variable: string): boolean;
  /**
   * The processes of a command that this one has started, parents first: those given, those left in this session with
   * `NAME=value` among their variables, and all below them.
   */
  ofCommand(roots: readonly number[], variable: string): number[];
  /** Whether this process is in its terminal's foreground, where Ctrl-C reaches its whole group. */
  hasKeyboard(): boolean;
  /** Whether another person's account has a process, which could read the arguments of ours. */
  hasOtherUsers(): boolean;
  /** Every process, as `pgrep` would look at it, oldest first. */
  commandLines(): ProcessLine[];
  /** The environment that a process was started with. It is empty for another user's. */
  variablesOf(pid: number): Environment;
  /** The user's own processes. */
  list(): Promise<ProcessInfo[]>;
  /** The user's own processes, read afresh and with more about each. It blocks the thread, so nothing polls with it. */
  details(): ProcessDetails[];
  /** The TCP ports on which each listens. One may come twice, for IPv4 and IPv6. */
  listeningPorts(pids: readonly number[]): ReadonlyMap<number, readonly number[]>;
  /** Each process's working folder: null once it has gone, and no entry where the system cannot tell. */
  workingFolders(pids: readonly number[]): Promise<ReadonlyMap<number, string | null>>;
  /** `process 123 (python3, stopped)` for the holder of a write lock on that byte of a file. Only Linux tells. */
  lockHolder(path: string, byte: number): string | undefined;
}

export function sleep(host: Host, milliseconds: number): Promise<void> {
  return new Promise((resolve) => host.scheduler.schedule(() => resolve(), milliseconds));
}

/** Gives each host a value of its own, such as a cache, since many simulated processes share one real one. */
export function perHost<T>(create: () => T): (host: Host) => T {
  const values = new WeakMap<Host, T>();
  return (host) => {
    const value = values.get(host) ?? create();
    values.set(host, value);
    return value;
  };
}

/** Waits until the condition holds, and gives up silently after `limit` milliseconds. */
export async function eventually(host: Host, condition: () => boolean, limit: number): Promise<void> {
  for (const end = host.monotonic() + limit; !condition() && host.monotonic() < end; ) await sleep(host, 20);
}
