import { join } from 'node:path';
import { withTilde } from '../../system/paths.js';
import type { Finding, Installed } from '../setup.js';

export function checks({ folder, worktree, setting }: Installed): Finding[] {
  const layers = [
    join(folder, 'settings.json'),
    join(worktree, '.claude/settings.json'),
    join(worktree, '.claude/settings.local.json'),
  ];
  const decider = layers.findLast((file) => setting([file], 'disableAllHooks') !== undefined);
  if (!decider || setting([decider], 'disableAllHooks') !== true) return [];
  return [{ status: 'problem', detail: 'all hooks are off', fix: `remove disableAllHooks from ${withTilde(decider)}` }];
}
