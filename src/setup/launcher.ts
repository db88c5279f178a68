import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { relative } from 'node:path';
import { parse, quote } from 'shell-quote';
import writeFileAtomic from 'write-file-atomic';
import type { Hook, HookCommands } from '../harnesses/setup.js';
import { readText, statOf } from '../system/files.js';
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
  forgetComplaint();
}

/** So that an upgrade in place needs no new init, nor an install that took the place of one that has gone. */
export function renewOwnLauncher(): void {
  const entry = launched('entry');
  if (entry && (entry === entryFile() || !statOf(entry)) && !isLauncherCurrent()) writeLauncher();
  else forgetComplaint();
}

/** The launcher leaves this file when it has told the user that it cannot start attend. */
const forgetComplaint = (): void => rmSync(`${launcherPath()}.broken`, { force: true });

export function removeLauncher(): void {
  rmSync(launcherPath(), { force: true });
  forgetComplaint();
}

/** The entry file that the launcher runs, or the Node that it runs it with. */
export function launched(what: 'entry' | 'node'): string | undefined {
  const [path] = parse(new RegExp(`^${what}=(.*)`, 'm').exec(readText(launcherPath()) ?? '')?.[1] ?? '');
  return typeof path === 'string' ? path : undefined;
}

/** All are silent and succeed without the launcher, as on the machine of a teammate who has no attend. */
export function hookCommands(harness: string): HookCommands {
  const launcher = portable(launcherPath());
  return {
    hook: `${launcher} hook ${harness} 2>/dev/null || true`,
    guard: `${launcher} hook ${harness} --guard 2>/dev/null || true`,
    approver: `${launcher} hook ${harness} --approve 2>/dev/null || true`,
    waiter: `[ -x ${launcher} ] || exit 0; exec ${launcher} hook ${harness} --wait`,
  };
}

/** Also true of what an init wrote on another machine, or with another data folder. */
export const isHookCommand = (command: unknown): boolean =>
  typeof command === 'string' && command.includes('/attend/attend" hook ');

export const isGuard = ({ handler }: Pick<Hook, 'handler'>): boolean => `${handler.command}`.includes(' --guard ');

function portable(path: string): string {
  const escaped = (text: string): string => text.replace(/["$`\\]/g, '\\$&');
  return isInside(path, homedir()) ? `"$HOME/${escaped(relative(homedir(), path))}"` : `"${escaped(path)}"`;
}
