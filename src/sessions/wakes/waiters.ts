import { closeSync, constants, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { doorbellFolder } from '../../store/doorbell.js';
import { listFolder } from '../../system/files.js';
import { isAlive, pidOf } from '../../system/processes/process-identity.js';
import type { Session } from '../sessions.js';

// A waiter is the launcher, blocked on a named pipe of its own until it reads `wake` or `leave`.
// Whether a pipe has a reader can be told from any pid namespace.

export function waiterPipes(project: string): { readonly agentId: number; readonly path: string }[] {
  const folder = doorbellFolder(project);
  return listFolder(folder).flatMap((name) => {
    const [, agentId] = /^waiter-(\d+)-/.exec(name) ?? [];
    return agentId ? { agentId: Number(agentId), path: join(folder, name) } : [];
  });
}

/** Says a word to a waiter, and returns the open pipe. Nothing if no waiter reads it. */
export function openPipe(path: string, word?: string): number | undefined {
  let pipe: number | undefined;
  try {
    pipe = openSync(path, constants.O_WRONLY | constants.O_NONBLOCK);
    if (word) writeSync(pipe, `${word}\n`);
    return pipe;
  } catch {
    return void (pipe !== undefined && closeSync(pipe));
  }
}

/** Returns whether a waiter is there. After a word, its pipe is of no more use. */
export function tell(path: string, word?: 'wake' | 'leave'): boolean {
  const pipe = openPipe(path, word);
  if (pipe !== undefined) closeSync(pipe);
  if (word) rmSync(path, { force: true });
  return pipe !== undefined;
}

const pipesOf = ({ agentId }: Session, project: string | null): string[] =>
  waiterPipes(project ?? '').flatMap((pipe) => (pipe.agentId === agentId ? pipe.path : []));

export function hasWaiter(session: Session, project: string | null): boolean {
  return pipesOf(session, project).some((path) => tell(path)) || isAlive(session.waiter ?? '') === true;
}

/** A wake goes to one waiter only. */
export function tellWaiter(session: Session, project: string | null, word: 'wake' | 'leave'): void {
  if (pipesOf(session, project).some((path) => tell(path, word) && word === 'wake')) return;
  try {
    // One that release 1 started takes signals.
    if (session.waiter && isAlive(session.waiter, { afresh: true }))
      process.kill(pidOf(session.waiter), word === 'wake' ? 'SIGUSR2' : 'SIGTERM');
  } catch {
    // It has just ended by itself.
  }
}
