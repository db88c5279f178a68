import { appendFileSync, mkdirSync, renameSync } from 'node:fs';
import { oneLine, shorten } from '../../operators/text.js';
import { readText, statOf } from './files.js';
import { statePath } from './paths.js';

// Hooks and detached watchers have nobody to complain to. This is a plain file, since the store may be what failed.

interface Failure {
  readonly at: number;
  readonly source: string;
  readonly message: string;
}

const MAX_LOG_BYTES = 64 * 1024;

export const failureLogPath = (): string => statePath('failures.log');

/** Returns whether it could. */
export function logFailure(source: string, message: string): boolean {
  const path = failureLogPath();
  try {
    mkdirSync(statePath(), { recursive: true, mode: 0o700 });
    if ((statOf(path)?.size ?? 0) > MAX_LOG_BYTES) renameSync(path, `${path}.old`);
    const fields = [new Date().toISOString(), oneLine(source), shorten(oneLine(message), 1000)];
    appendFileSync(path, `${fields.join('\t')}\n`, { mode: 0o600 });
    return true;
  } catch {
    return false;
  }
}

/** Oldest first. */
export function loggedFailures(): Failure[] {
  const lines = (readText(failureLogPath()) ?? '').matchAll(/^(\S+)\t(.+)\t(.+)$/gm);
  return [...lines].map(([, at = '', source = '', message = '']) => ({ at: Date.parse(at), source, message }));
}
