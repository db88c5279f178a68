// A waiter is the launcher, blocked on a named pipe of its own until it reads `wake` or `leave`.
// Whether a pipe has a reader can be told from any pid namespace.
import { join } from 'node:path';
import type { Session } from '../clients/session.js';
import type { Host } from '../host/host.js';
import { bellFolder } from '../store/bells.js';
import { listFolder, removeFile } from '../system/files.js';

/** `folder` holds the project's bells. The launcher adds its pid to this, to name its pipe. */
export const waiterPipesStart = (folder: string, agentId: number): string => `${folder}/waiter-${agentId}`;

export function waiterPipes(host: Host, project: string): { readonly agentId: number; readonly path: string }[] {
  const folder = bellFolder(host, project);
  return listFolder(folder).flatMap((name) => {
    const [, agentId] = /^waiter-(\d+)-/.exec(name) ?? [];
    return agentId ? { agentId: Number(agentId), path: join(folder, name) } : [];
  });
}

/** Returns whether a waiter is there. A waiter reads one word, so its pipe is then removed. */
export function tell(host: Host, path: string, word?: 'wake' | 'leave'): boolean {
  const pipe = host.pipes.open(path, word);
  pipe?.close();
  if (word) removeFile(path);
  return !!pipe;
}

const pipesOf = (host: Host, { agentId }: Session, project: string | null): string[] =>
  waiterPipes(host, project ?? '').flatMap((pipe) => (pipe.agentId === agentId ? pipe.path : []));

export function hasWaiter(host: Host, session: Session, project: string | null): boolean {
  return pipesOf(host, session, project).some((path) => tell(host, path));
}

/** A wake goes to one waiter only. */
export function tellWaiter(host: Host, session: Session, project: string | null, word: 'wake' | 'leave'): void {
  for (const path of pipesOf(host, session, project)) if (tell(host, path, word) && word === 'wake') return;
}
