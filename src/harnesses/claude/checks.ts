import { join } from 'node:path';
import { withTilde } from '../../system/paths.js';
import type { Finding, Installed } from '../setup.js';
import { checkSandbox } from './sandbox.js';

export function checks(installed: Installed): Finding[] {
  const { folder, worktree, setting } = installed;
  const layers = [
    join(folder, 'settings.json'),
    join(worktree, '.claude/settings.json'),
    join(worktree, '.claude/settings.local.json'),
  ];
  const decider = layers.findLast((file) => setting([file], 'disableAllHooks') !== undefined);
  if (!decider || setting([decider], 'disableAllHooks') !== true) return checkSandbox(installed, layers);
  return [{ status: 'problem', detail: 'all hooks are off', fix: `remove disableAllHooks from ${withTilde(decider)}` }];
}
