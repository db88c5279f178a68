import type { Session } from '../../store/sessions.js';

const DEFAULT_COMPACTION = 400_000;

/** Large models compact long before their window is full, and Claude Code counts against that figure. */
export function contextWindow({ modelWindow }: Session): number | undefined {
  return modelWindow ? Math.min(modelWindow, DEFAULT_COMPACTION) : undefined;
}
