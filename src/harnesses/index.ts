import type { Session, SessionStatus } from '../sessions/sessions.js';
import { claude } from './claude/index.js';
import { codex } from './codex/index.js';
import { cursor } from './cursor/index.js';
import { gemini } from './gemini/index.js';
import type { Harness } from './harness.js';

export const HARNESSES: readonly Harness[] = [claude, codex, gemini, cursor];

export function harnessNamed(name: string | undefined): Harness | undefined {
  return HARNESSES.find((harness) => harness.name === name);
}

export function statusOf(session: Session): SessionStatus {
  return harnessNamed(session.harness)?.status?.(session) ?? session.status;
}
