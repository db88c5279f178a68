import type { Usage } from '../../streams/usage.js';
import { type Awaiting, type Session, type SessionStatus, variablesOf } from '../sessions/sessions.js';
import { claude } from './claude/index.js';
import { codex } from './codex/index.js';
import { copilot } from './copilot/index.js';
import { cursor } from './cursor/index.js';
import { gemini } from './gemini/index.js';
import { generic } from './generic/index.js';
import type { Harness, Installable } from './harness.js';
import { opencode } from './opencode/index.js';
import { unreported } from './unreported.js';

export const HARNESSES: readonly Harness[] = [claude, codex, gemini, opencode, copilot, cursor, generic];

export const installables = (): Installable[] => HARNESSES.filter((harness): harness is Installable => !!harness.setup);

export function harnessNamed(name: string | undefined): Harness | undefined {
  return HARNESSES.find((harness) => harness.name === name);
}

export interface SessionState {
  readonly status: SessionStatus;
  readonly statusSince: number | null;
  /** Null unless it is at a permission prompt, and the client has said for what. */
  readonly awaiting: Awaiting | null;
}

/** What the hooks have told, corrected by what the client's own files show. */
export function stateOf(session: Session): SessionState {
  const harness = harnessNamed(session.harness);
  const sighted = harness?.status?.(session) ?? unreported(session, harness);
  const status = sighted?.status ?? session.status;
  const isAsHooksLeftIt = status === session.status;
  return {
    status,
    statusSince: sighted?.since ?? (isAsHooksLeftIt ? session.statusSince : null),
    awaiting: isAsHooksLeftIt && status === 'permission' ? JSON.parse(session.awaiting ?? 'null') : null,
  };
}

export const statusOf = (session: Session): SessionStatus => stateOf(session).status;

export function lastUsageOf({ harness, transcript, usage }: Session): Usage | undefined {
  if (transcript) return harnessNamed(harness)?.usage?.(transcript);
  return usage ? JSON.parse(usage) : undefined;
}

function environmentWithout(isDropped: (name: string) => boolean): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !isDropped(name)));
}

const isSessions = (name: string): boolean =>
  name === 'ATTEND_LAUNCHED' || HARNESSES.some(({ variables }) => variables?.test(name));

/** This process's environment without what ties it to one session. Where the clients keep their files stays. */
export const sessionlessEnvironment = (): NodeJS.ProcessEnv =>
  environmentWithout((name) => isSessions(name) && !/_(HOME|CONFIG_DIR)$/.test(name));

/** A sandboxed agent may write the store, so nothing from there chooses a program: neither PATH nor any stray variable. */
export function environmentOf(session: Session): NodeJS.ProcessEnv {
  const own = Object.entries(variablesOf(session)).filter(([name]) =>
    harnessNamed(session.harness)?.variables?.test(name),
  );
  return { ...environmentWithout(isSessions), ...Object.fromEntries(own) };
}
