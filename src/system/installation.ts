import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from './files.js';

let entry: string | undefined;

/** The command's own entry file. It is remembered, so that it can still be named once attend has been uninstalled. */
export function entryFile(): string {
  entry ??= realpathSync.native(process.argv[1] ?? '');
  return entry;
}

export function installedVersion(): string | undefined {
  return /"version":\s*"([^"]+)"/.exec(readText(join(entryFile(), '../../../package.json')) ?? '')?.[1];
}

/** Differs between any two builds of the command, and sorts the newer last. Nothing once attend has been uninstalled. */
export function installedBuild(): string | undefined {
  return buildOf(entryFile());
}

export const buildOf = (command: string): string | undefined => readText(join(command, '../build-id'));

export const launcherTemplate = (): string => join(entryFile(), '../launcher.sh');

/** A script from a client's folder in `src/harnesses/`, for init to fill in. */
export const clientTemplate = (client: string, file: string): string => join(entryFile(), `../${client}-${file}`);
