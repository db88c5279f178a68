import type { ProcessInfo } from '../../../streams/sensors/runs.js';
import { listFolder, statOf } from '../../system/files.js';
import type { ProcessFacts, ProcessLine, ProcessTable } from '../host.js';
import { commandAmong, type Relative, variablesIn } from './command-processes.js';
import { linuxDetails, linuxPorts, TICK } from './linux-details.js';
import { entries, entryOf, linkInProc, pidOfEntry, textInProc } from './proc.js';

/** The process table, read from /proc. */
export function linuxProcesses(): ProcessTable {
  let namespace: string | undefined;
  let lister: Promise<() => Promise<ProcessInfo[]>> | undefined;
  return {
    namespace() {
      namespace ??= linkInProc('self/ns/pid') ?? '';
      return namespace;
    },
    holding: (work) => work(),
    factsOf,
    isAlive(pid, start) {
      const facts = pid > 0 ? factsOf(pid) : undefined;
      return facts !== undefined && (!start || facts.start === start);
    },
    kill: (pid, signal) => process.kill(pid, signal),
    commandLineOf(pid) {
      const words = textInProc(`${entryOf(pid)}/cmdline`);
      return words ? words.split('\0') : [];
    },
    isRedirected: (pid) =>
      [0, 1].some((fd) => !/^\/dev\/(pts|tty|console)/.test(linkInProc(`${entryOf(pid)}/fd/${fd}`) ?? '/dev/tty')),
    hasTerminal: (pid) => /\) \S \d+ \d+ \d+ [^0][^)]*$/.test(textInProc(`${entryOf(pid)}/stat`)),
    hasChildSince,
    ofCommand: (roots, variable) => commandAmong(relatives(variable), process.pid, roots),
    hasKeyboard() {
      const [, , group, , , foregroundGroup] = statFields('self');
      return group === foregroundGroup;
    },
    hasOtherUsers,
    commandLines,
    variablesOf: (pid) => variablesIn(textInProc(`${entryOf(pid)}/environ`).split('\0')),
    async list() {
      lister ??= import('./process-list.js').then(({ rememberingProcessList }) => rememberingProcessList());
      return (await lister)();
    },
    workingFolders: async (pids) => new Map(pids.map((pid) => [pid, linkInProc(`${entryOf(pid)}/cwd`) ?? null])),
    details: linuxDetails,
    listeningPorts: linuxPorts,
    lockHolder,
  };
}

export function linuxBootId(): string | undefined {
  const boot = textInProc('sys/kernel/random/boot_id');
  // lxcfs gives a container an uptime of its own.
  const container = statOf('/proc/uptime')?.dev === statOf('/proc')?.dev ? '' : linkInProc('self/ns/pid');
  return boot ? `${boot}${textInProc('self/timens_offsets')}${container}`.replace(/\s+/g, ' ').trim() : undefined;
}

function factsOf(pid: number): ProcessFacts | undefined {
  const facts = parseProcStat(textInProc(`${entryOf(pid)}/stat`));
  return facts && { ...facts, parent: pidOfEntry(facts.parent) };
}

export function parseProcStat(stat: string): ProcessFacts | undefined {
  // The name is in brackets and may hold anything, brackets included.
  const end = stat.lastIndexOf(')');
  const fields = stat.slice(end + 2).split(' ', 20);
  if (end < 0 || fields[0] === 'Z') return undefined;
  return { name: stat.slice(stat.indexOf('(') + 1, end), parent: Number(fields[1]), start: fields[19] ?? '' };
}

/** Those after the name, from the state on. */
const statFields = (entry: string): string[] => /.*\) (.*)/s.exec(textInProc(`${entry}/stat`))?.[1]?.split(' ') ?? [];

function commandLines(): ProcessLine[] {
  return entries()
    .flatMap((entry) => {
      const pid = pidOfEntry(entry);
      const facts = factsOf(pid);
      const commandLine = textInProc(`${entry}/cmdline`).replaceAll('\0', ' ').trim();
      return facts && commandLine ? { ...facts, pid, commandLine } : [];
    })
    .sort((a, b) => Number(a.start) - Number(b.start) || a.pid - b.pid);
}

function relatives(variable: string): Relative[] {
  return entries().map((entry) => {
    const [parent = 0, group = 0, session = 0] = statFields(entry).slice(1, 4).map(Number);
    const isMarked = (): boolean => textInProc(`${entry}/environ`).split('\0').includes(variable);
    return { pid: pidOfEntry(entry), parent: pidOfEntry(parent), group: pidOfEntry(group), session, isMarked };
  });
}

function hasChildSince(pid: number, since: number, variable: string): boolean {
  const bootedAt = Date.now() - process.getBuiltinModule('node:os').uptime() * 1000;
  const threads = `${entryOf(pid)}/task`;
  return listFolder(`/proc/${threads}`)
    .flatMap((thread) => textInProc(`${threads}/${thread}/children`).match(/\d+/g) ?? [])
    .filter((child) => bootedAt + Number(parseProcStat(textInProc(`${child}/stat`))?.start) * TICK > since)
    .some((child) => textInProc(`${child}/environ`).split('\0').includes(variable));
}

// Lower ids are the system's, and so are those from 60001 to 65535, such as that of nobody.
const isPersonal = (uid: number): boolean => uid >= 1000 && (uid <= 60_000 || uid > 65_535);

function hasOtherUsers(): boolean {
  return listFolder('/proc')
    .map((name) => (/^\d/.test(name) && statOf(`/proc/${name}`)?.uid) || 0)
    .some((uid) => isPersonal(uid) && uid !== process.getuid?.());
}

function lockHolder(path: string, byte: number): string | undefined {
  const inode = statOf(path)?.ino;
  const locks = [...textInProc('locks').matchAll(/^\d+: POSIX +\w+ +WRITE (\d+) \w+:\w+:(\d+) (\d+)/gm)];
  const pid = locks.find(([, , itsInode, start]) => Number(itsInode) === inode && Number(start) === byte)?.[1];
  const [, name, state] = /\((.*)\) (\w)/s.exec(textInProc(`${pid}/stat`)) ?? [];
  return name && `process ${pid} (${name}${state === 'T' ? ', stopped' : ''})`;
}
