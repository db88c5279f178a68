import { join } from 'node:path';
import { type Session, variablesOf } from '../../sessions/sessions.js';
import { readText } from '../../system/files.js';
import { parseObject } from '../json.js';
import { claudeFolder } from './registry.js';

const DEFAULT_COMPACTION = 400_000;

/** Large models compact long before their window is full, and Claude Code counts against that figure. */
export function contextWindow(session: Session, worktree: string): number | undefined {
  return session.modelWindow
    ? Math.min(session.modelWindow, compactionWindow(worktree, variablesOf(session)))
    : undefined;
}

function compactionWindow(worktree: string, env: NodeJS.ProcessEnv): number {
  const strongestFirst = [
    join(worktree, '.claude/settings.local.json'),
    join(worktree, '.claude/settings.json'),
    join(claudeFolder(env), 'settings.json'),
  ];
  const given = [
    env.CLAUDE_CODE_AUTO_COMPACT_WINDOW,
    ...strongestFirst.map((file) => parseObject(readText(file)).autoCompactWindow),
  ];
  return given.map(Number).find((tokens) => tokens > 0) ?? DEFAULT_COMPACTION;
}
