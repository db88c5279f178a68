import { readFileSync, readlinkSync } from 'node:fs';
import { codeOf } from '../errors.js';

interface ProcessFacts {
  readonly name: string;
  readonly parent: number;
  /** Tells a process from a later one with the same pid. */
  readonly start: string;
}

const ON_LINUX = process.platform === 'linux';

/** Nothing if the process has ended. */
const factsOf: (pid: number) => ProcessFacts | undefined = ON_LINUX ? factsFromProc : factsFromPs;

function factsFromProc(pid: number): ProcessFacts | undefined {
  try {
    return parseProcStat(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return undefined;
  }
}

export function parseProcStat(stat: string): ProcessFacts | undefined {
  // The name is in brackets and may hold anything, brackets included.
  const end = stat.lastIndexOf(')');
  const fields = stat.slice(end + 2).split(' ');
  if (fields[0] === 'Z') return undefined;
  return { name: stat.slice(stat.indexOf('(') + 1, end), parent: Number(fields[1]), start: fields[19] ?? '' };
}

export function factsFromPs(pid: number): ProcessFacts | undefined {
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const { stdout } = spawnSync('/bin/ps', ['-o', 'stat=,ppid=,lstart=,comm=', '-p', `${pid}`], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  const [, parent, start, name] = /^\s*[^Z\s]\S*\s+(\d+)\s+(.+? \d{4})\s+(.+)/.exec(stdout ?? '') ?? [];
  return name && start ? { name: name.replace(/^-|.*\//, ''), parent: Number(parent), start } : undefined;
}

/** The pids above this process, nearest first. */
export function* ancestors(): Generator<{ pid: number; name: string }> {
  for (
    let pid = process.ppid, facts = factsOf(pid);
    facts;
    pid = facts.parent, facts = pid ? factsOf(pid) : undefined
  ) {
    yield { pid, name: facts.name };
  }
}

const SHELL = /^(sh|bash|dash|zsh|ksh|fish|env|attend)$/;

/** The process that had a shell run this one. */
export function launcherPid(): number {
  for (const { pid, name } of ancestors()) if (!SHELL.test(name)) return pid;
  return process.ppid;
}

let namespace: string | undefined;

function pidNamespace(): string {
  try {
    namespace ??= ON_LINUX ? readlinkSync('/proc/self/ns/pid') : '';
  } catch {
    namespace = '';
  }
  return namespace;
}

/** Names one process for the store. Without `start` it is cheap, and good for as long as pids are not reused. */
export function stampOf(pid: number, start = factsOf(pid)?.start ?? ''): string {
  return `${pid}|${start}|${pidNamespace()}`;
}

/** Of a stamp, or of this process. */
export const namespaceOf = (stamp?: string): string => stamp?.split('|')[2] ?? pidNamespace();

/** It runs in this pid namespace, and so not across the wall of a container or a sandbox. */
export const isLocal = (stamp: string): boolean => namespaceOf(stamp) === pidNamespace();

export function pidOf(stamp: string): number {
  return Number.parseInt(stamp, 10);
}

const verified = new Set<string>();

/**
 * Undefined if it cannot be seen: it ran in another pid namespace, or a sandbox refuses ps. Where only ps can tell that
 * a pid was reused, `quick` never asks it and `afresh` always does.
 */
export function isAlive(stamp: string, { quick = false, afresh = false } = {}): boolean | undefined {
  const [, start, itsNamespace] = stamp.split('|');
  if (itsNamespace !== pidNamespace()) return undefined;
  if (!exists(pidOf(stamp))) return false;
  // Starting ps is slow, so it is asked once for each process.
  if (!ON_LINUX && (quick || !start || (!afresh && verified.has(stamp)))) return true;
  const facts = factsOf(pidOf(stamp));
  if (!facts && !ON_LINUX) return undefined;
  const alive = facts !== undefined && (!start || facts.start === start);
  if (alive && !ON_LINUX) verified.add(stamp);
  return alive;
}

function exists(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
