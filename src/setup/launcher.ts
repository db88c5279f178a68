import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { relative } from 'node:path';
import { parse, quote } from 'shell-quote';
import writeFileAtomic from 'write-file-atomic';
import type { HookCommands } from '../harnesses/setup.js';
import { readText } from '../system/files.js';
import { entryFile, launcherTemplate } from '../system/installation.js';
import { dataPath, isInside } from '../system/paths.js';
import { isExecutable } from './programs.js';

// Hooks name this script rather than attend itself. So they stay the same across upgrades, which Codex's trust
// depends on, and do not care which Node the user's shell has picked.

export const launcherPath = (): string => dataPath('attend');

function script(): string {
  return readFileSync(launcherTemplate(), 'utf8')
    .replace('$ATTEND_ENTRY', () => quote([entryFile()]))
    .replace('$ATTEND_NODE', () => quote([process.execPath]));
}

export const isLauncherCurrent = (): boolean => isExecutable(launcherPath()) && readText(launcherPath()) === script();

export function writeLauncher(): void {
  mkdirSync(dataPath(), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(launcherPath(), script(), { mode: 0o755 });
}

/** So that an upgrade in place needs no new init. */
export function renewOwnLauncher(): void {
  if (launchedEntry() === entryFile() && !isLauncherCurrent()) writeLauncher();
}

export const removeLauncher = (): void => rmSync(launcherPath(), { force: true });

/** The entry file that the launcher runs. */
export function launchedEntry(): string | undefined {
  const [entry] = parse(/^entry=(.*)/m.exec(readText(launcherPath()) ?? '')?.[1] ?? '');
  return typeof entry === 'string' ? entry : undefined;
}

/** Both are silent and succeed without the launcher, as on the machine of a teammate who has no attend. */
export function hookCommands(harness: string): HookCommands {
  const launcher = portable(launcherPath());
  return {
    hook: `${launcher} hook ${harness} 2>/dev/null || true`,
    waiter: `[ -x ${launcher} ] || exit 0; exec ${launcher} hook ${harness} --wait`,
  };
}

/** Also true of what an init wrote on another machine, or with another data folder. */
export const isHookCommand = (command: unknown): boolean =>
  typeof command === 'string' && command.includes('/attend/attend" hook ');

function portable(path: string): string {
  const escaped = (text: string): string => text.replace(/["$`\\]/g, '\\$&');
  return isInside(path, homedir()) ? `"$HOME/${escaped(relative(homedir(), path))}"` : `"${escaped(path)}"`;
}
