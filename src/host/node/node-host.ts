import type { SpawnSyncReturns } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { asyncScheduler } from 'rxjs';
import type { Host } from '../host.js';
import { pipeLifelines } from './lifelines.js';
import { linuxBootId, linuxProcesses } from './linux-processes.js';
import { namedPipes } from './pipes.js';
import { darwinBootId, psProcesses } from './ps-processes.js';
import { darwinWatch, plainWatch } from './watch.js';

// These modules are loaded on first use, since most commands need neither.
const os = (): typeof import('node:os') => process.getBuiltinModule('node:os');
const childProcess = (): typeof import('node:child_process') => process.getBuiltinModule('node:child_process');

// This spares a busy watcher much garbage collection, for a few MB. Unlike those in attend.ts, it cannot be set once Node runs.
const WATCHER_FLAGS = ['--min-semi-space-size=2'];

/** The real machine, as this process sees it. `command` is the entry file, where that is not the running program. */
export function nodeHost(command?: string): Host {
  let entry = command;
  const host: Host = {
    now: () => Date.now(),
    monotonic: () => Number(process.hrtime.bigint()) / 1e6,
    uptime: () => os().uptime() * 1000,
    bootId: process.platform === 'linux' ? linuxBootId : darwinBootId,
    scheduler: asyncScheduler,
    random: Math.random,

    env: process.env,
    platform: process.platform,
    runtime: () => `Node ${process.versions.node}, ${os().type()} ${os().release()} ${process.arch}`,
    uid: process.getuid?.(),
    homeFolder: () => process.env.HOME || os().homedir(),
    tempFolder: () => os().tmpdir(),
    hostName: () => os().hostname(),
    accountName: () => os().userInfo().username,

    pid: process.pid,
    get parentPid() {
      return process.ppid;
    },
    args: process.argv.slice(2),
    nodeFile: process.execPath,
    entryFile() {
      entry ??= realpathSync.native(process.argv[1] ?? '');
      return entry;
    },
    setTitle(name) {
      process.title = name;
    },
    cwd: () => process.cwd(),
    chdir: (folder) => process.chdir(folder),
    onSignal(signal, listener) {
      process.on(signal, listener);
      return () => process.off(signal, listener);
    },
    exit: (code) => process.exit(code),
    onExit(listener) {
      process.once('exit', listener);
      return () => process.off('exit', listener);
    },
    onCrash: (listener) => process.once('uncaughtExceptionMonitor', listener),
    catchUncaught: (listener) => process.on('uncaughtException', listener),
    parentChannel: {
      send: (message) => process.send?.(message),
      onMessage: (listener) => process.on('message', listener),
    },

    // Node sets each stream up on first use, which takes a tenth of a short command's time.
    get stdin() {
      return process.stdin;
    },
    get stdout() {
      return process.stdout;
    },
    get stderr() {
      return process.stderr;
    },

    async memory() {
      const { darwinMemory, linuxMemory } = await import('./memory.js');
      return process.platform === 'linux' ? linuxMemory() : darwinMemory();
    },

    pipes: namedPipes(),
    processes: process.platform === 'linux' ? linuxProcesses() : psProcesses(),
    lifelines: pipeLifelines,
    spawn: (file, args, options = {}) => childProcess().spawn(file, args, options),
    spawnSync: (file, args, options) => childProcess().spawnSync(file, args, options) as SpawnSyncReturns<Buffer>,
    startDetached(args, env, onError) {
      // A child that inherited a hook's stdio would stall the turn.
      const options = { cwd: '/', env, detached: true, stdio: 'ignore' } as const;
      const flags = args[0] === 'watcher' ? WATCHER_FLAGS : [];
      const child = host.spawn(process.execPath, [...flags, host.entryFile(), ...args], options);
      child.on('error', onError).unref();
      return child.pid;
    },

    fetch: (url, init) => fetch(url, init),

    watch: process.platform === 'linux' ? plainWatch : darwinWatch(),
  };
  return host;
}
