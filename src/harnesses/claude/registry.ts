import { homedir } from 'node:os';
import { join } from 'node:path';
import type { SessionStatus } from '../../sessions/sessions.js';
import { listFolder, modifiedAt, readText } from '../../system/files.js';
import { numberOf, parseObject, textOf } from '../../system/json.js';
import { isAlive, stampOf } from '../../system/processes/process-identity.js';

/** A running Claude Code session, as its own registry has it. */
export interface Registered {
  readonly pid: number;
  readonly sessionId: string;
  readonly cwd: string;
  readonly startedAt: number;
  readonly name?: string;
  readonly status?: SessionStatus;
  readonly statusSince?: number;
}

const STATUSES: ReadonlyMap<unknown, SessionStatus> = new Map([
  ['busy', 'working'],
  ['idle', 'idle'],
  // The turn is over, and a background shell still runs.
  ['shell', 'idle'],
  ['waiting', 'permission'],
]);

export const claudeFolder = (env = process.env): string => env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');

export function registered(pid: number, env?: NodeJS.ProcessEnv): Registered | undefined {
  const file = join(claudeFolder(env), 'sessions', `${pid}.json`);
  const entry = parseObject(readText(file));
  const [sessionId, cwd] = [textOf(entry.sessionId), textOf(entry.cwd)];
  if (!sessionId || !cwd || numberOf(entry.pid) !== pid) return undefined;
  // An entry outlives a SIGKILL, and its pid may since have been given to another process.
  const start = process.platform === 'linux' ? String(entry.procStart ?? '') : '';
  if (!isAlive(stampOf(pid, start))) return undefined;
  return {
    pid,
    sessionId,
    cwd,
    startedAt: numberOf(entry.startedAt) ?? modifiedAt(file),
    name: textOf(entry.name),
    status: STATUSES.get(entry.status),
    statusSince: numberOf(entry.statusUpdatedAt),
  };
}

export function allRegistered(): Registered[] {
  return listFolder(join(claudeFolder(), 'sessions'))
    .filter((file) => /^\d+\.json$/.test(file))
    .flatMap((file) => registered(Number.parseInt(file, 10)) ?? []);
}
