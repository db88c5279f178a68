import { SECOND } from '../../streams/sensor.js';
import { lastSessions } from '../agents/last-sessions.js';
import { type Host, type ProcessDetails, perHost } from '../host/host.js';
import type { Store } from '../store/store.js';
import { beganAfter, hasEnded, type Owner, type ProcessTree, processesIn, processTrees } from './owners.js';
import { isDesktopProgram, isInteractiveShell } from './programs.js';

/** A process that an ended session has left running. */
export interface Leftover {
  readonly details: ProcessDetails;
  readonly owner: Owner;
}

/** Parents come before their children. No pid comes from the store, which a sandboxed agent may write. */
export function findLeftovers(store: Store): Leftover[] {
  const { host } = store;
  const sessions = lastSessions(store);
  if (!sessions.some((session) => hasEnded(host, session))) return [];
  return processTrees(store, sessions).flatMap((tree) => leftoversIn(host, tree));
}

function leftoversIn(host: Host, tree: ProcessTree): Leftover[] {
  const { owner, children } = tree;
  if (!owner?.hasEnded) return children.flatMap((child) => leftoversIn(host, child));
  const members = processesIn(tree);
  // A tmux server that an agent once started hands that session's variables to all who work in it.
  if (members.some((member) => showsUse(host, member, owner))) return [];
  return members.flatMap((member) => (member.owner ? { details: member.details, owner: member.owner } : []));
}

function showsUse(host: Host, { details, isClient, owner }: ProcessTree, ended: Owner): boolean {
  const isTyped = isInteractiveShell(details) || (details.isTerminalJob && beganAfter(details, ended));
  return isClient || isTyped || isDesktopProgram(details) || owner?.hasEnded === false || details.pid === host.pid;
}

/** The ports on which a leftover listens, each once and in order. */
export function portsOf(host: Host, leftovers: readonly Leftover[]): (leftover: Leftover) => number[] {
  const pids = leftovers.map(({ details }) => details.pid);
  const ports = pids.length > 0 ? host.processes.listeningPorts(pids) : undefined;
  return ({ details }) => [...new Set(ports?.get(details.pid))].sort((a, b) => a - b);
}

const COUNT_FRESH_FOR = 10 * SECOND;

const lastLook = perHost<{ at: number; owners: readonly Owner[] }>(() => ({ at: -Infinity, owners: [] }));

/** It may be called for each frame of a view, since it looks at the processes at most once in ten seconds. */
export function countLeftovers(store: Store, isShown: (owner: Owner) => boolean): number {
  const look = lastLook(store.host);
  if (store.host.monotonic() - look.at >= COUNT_FRESH_FOR) {
    look.owners = findLeftovers(store).map(({ owner }) => owner);
    look.at = store.host.monotonic();
  }
  return look.owners.filter(isShown).length;
}

export const processCount = (count: number): string => (count === 1 ? '1 process' : `${count} processes`);

/** One line, or none if there is nothing to count. */
export function leftoversLine(count: number): string[] {
  return count > 0 ? [`${processCount(count)} left running by ended sessions: attend leftovers`] : [];
}
