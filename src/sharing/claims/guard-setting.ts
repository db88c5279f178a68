import type { Agent } from '../../sessions/agents/agents.js';
import { putFile } from '../../sessions/delivery/gates.js';
import { readText } from '../../system/files.js';
import { entryFile } from '../../system/installation.js';
import { statePath } from '../../system/paths.js';

// Hooks cannot read the config, so the watcher tells them whether the guard is on.

// A hook ends within 2 s.
const TIME_FOR_CONFIG = 1800;

const pathOf = (agentId: number): string => statePath('stakes', `${agentId}.guard`);

export const setGuarded = (agentId: number, isOn: boolean): void => putFile(pathOf(agentId), isOn ? 'on\n' : 'off\n');

export const forgetGuarded = (agentId: number): void => putFile(pathOf(agentId), undefined);

/** It is slow where no watcher has told, as in a session's first moments. */
export function isGuarded({ id, worktree }: Agent): boolean {
  const told = readText(pathOf(id));
  return told ? told !== 'off\n' : !!worktree && isGuardConfigured(worktree);
}

function isGuardConfigured(cwd: string): boolean {
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const args = [entryFile(), 'config', 'show', '--json'];
  const { status, stdout } = spawnSync(process.execPath, args, { cwd, encoding: 'utf8', timeout: TIME_FOR_CONFIG });
  return status === 0 && JSON.parse(stdout).config.sensors.overlap.guard === true;
}
