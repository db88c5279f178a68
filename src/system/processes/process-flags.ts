import { readFileSync } from 'node:fs';
import { isAlive, pidOf } from './process-identity.js';

/** The values that a running process was given for its long flags. Only Linux keeps the arguments apart. */
export function flagsOf(stamp: string): ReadonlyMap<string, string> {
  const flags = new Map<string, string>();
  const args = argumentsOf(stamp);
  for (const [i, arg] of args.entries()) {
    if (arg === '--') break;
    const [, name, value = args[i + 1]] = /^--([\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (name && value) flags.set(name, value);
  }
  return flags;
}

function argumentsOf(stamp: string): string[] {
  if (process.platform !== 'linux' || !isAlive(stamp)) return [];
  try {
    return readFileSync(`/proc/${pidOf(stamp)}/cmdline`, 'utf8').split('\0');
  } catch {
    return [];
  }
}
