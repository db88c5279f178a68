import { join } from 'node:path';
import type { Session } from '../../sessions/sessions.js';
import { readText } from '../../system/files.js';
import { parseObject } from '../json.js';
import { claudePath } from './registry.js';

const DEFAULT_COMPACTION = 400_000;

/** Large models compact long before their window is full, and Claude Code counts against that figure. */
export function contextWindow({ modelWindow }: Session, worktree: string): number | undefined {
  return modelWindow ? Math.min(modelWindow, compactionWindow(worktree)) : undefined;
}

function compactionWindow(worktree: string): number {
  const strongestFirst = [
    join(worktree, '.claude/settings.local.json'),
    join(worktree, '.claude/settings.json'),
    claudePath('settings.json'),
  ];
  const given = [
    process.env.CLAUDE_CODE_AUTO_COMPACT_WINDOW,
    ...strongestFirst.map((file) => parseObject(readText(file)).autoCompactWindow),
  ];
  return given.map(Number).find((tokens) => tokens > 0) ?? DEFAULT_COMPACTION;
}
