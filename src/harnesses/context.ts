import { percentOf, type Usage } from '../../streams/usage.js';
import type { Session } from '../sessions/sessions.js';
import { fingerprint } from '../system/files.js';
import { harnessNamed } from './index.js';

export interface Context extends Usage {
  readonly window: number;
  /** Rounded down. */
  readonly percent: number;
  /** The client has not told its model's window yet, and it may be larger. */
  readonly guessed: boolean;
}

const USUAL_WINDOW = 200_000;
const LARGE_WINDOW = 1_000_000;

const lastRead = new Map<number, { readonly version: string; readonly usage: Usage | undefined }>();

/** Nothing until the model has responded, or where the client keeps no transcript. */
export function contextOf(session: Session, worktree: string): Context | undefined {
  const usage = usageOf(session);
  if (!usage) return undefined;
  const windowWith = (guess: number): number | undefined =>
    session.contextWindow ??
    usage.window ??
    harnessNamed(session.harness)?.contextWindow?.({ ...session, modelWindow: session.modelWindow ?? guess }, worktree);
  const largest = windowWith(LARGE_WINDOW);
  const window = session.modelWindow || usage.tokens > USUAL_WINDOW ? largest : windowWith(USUAL_WINDOW);
  if (!window) return undefined;
  return { ...usage, window, percent: Math.floor(percentOf({ ...usage, window })), guessed: window !== largest };
}

function usageOf({ agentId, harness, transcript }: Session): Usage | undefined {
  if (!transcript) return undefined;
  const version = `${transcript}:${fingerprint(transcript)}`;
  if (lastRead.get(agentId)?.version !== version) {
    lastRead.set(agentId, { version, usage: harnessNamed(harness)?.usage?.(transcript) });
  }
  return lastRead.get(agentId)?.usage;
}
