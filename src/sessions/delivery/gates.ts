import { mkdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { doorbellFolder } from '../../store/doorbell.js';
import { readText, removeFile, statOf } from '../../system/files.js';
import { statePath } from '../../system/paths.js';

// An agent's gate is a file that names the events at which the launcher may skip Node. Whoever makes something due
// removes it before the commit, and it is opened only under the store's write lock: so it is never open over mail.

const gatePath = (agentId: number): string => statePath('gates', `${agentId}`);

/** Where the watcher tells the launcher of a session that it serves. */
export function passPath({ harness, sessionId }: { harness: string; sessionId: string }): string | undefined {
  return /^[\w-]{1,200}$/.test(sessionId) ? statePath('passes', `${harness}-${sessionId}`) : undefined;
}

export const closeGate = (agentId: number): void => removeFile(gatePath(agentId));

export const isGateOpen = (agentId: number): boolean => statOf(gatePath(agentId)) !== undefined;

export function setGate(agentId: number, events: readonly string[]): void {
  putFile(gatePath(agentId), events.length > 0 ? `${events.join(' ')}\n` : undefined);
}

/** For the small files that the launcher reads. One that is as it should be is left alone. */
export function putFile(path: string, text: string | undefined): void {
  const before = readText(path, Infinity);
  if (before === text) return;
  // Not truncated, since ext4 flushes a file that is truncated and written again.
  if (before !== undefined) removeFile(path);
  if (text === undefined) return;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, text, { mode: 0o600 });
}

/** Release 1 knows of no gates. It writes to the mail bell, and while that is not empty the launcher trusts none. */
export const isRelease1Mail = (): boolean => (statOf(join(doorbellFolder(), 'mail'))?.size ?? 0) > 0;

/** Call under the write lock. */
export function closeGatesAfterRelease1(): void {
  if (!isRelease1Mail()) return;
  rmSync(statePath('gates'), { recursive: true, force: true });
  truncateSync(join(doorbellFolder(), 'mail'));
}
