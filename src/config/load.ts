import { dirname, join, resolve } from 'node:path';
import { fingerprint, readText, statOf } from '../system/files.js';
import { configPath, expandPath, expandVariables, isInside } from '../system/paths.js';
import type { Place } from '../system/place.js';
import type { Config, SensorConfig } from './schema.js';
import { type ProjectCode, TRUST_FOLDER } from './trust.js';

const MAX_CONFIG_BYTES = 64 * 1024;
const MAX_NAME_BYTES = 255;

export interface LoadedConfig {
  readonly config: Config;
  /** The files that exist, the user's first. */
  readonly files: readonly string[];
  readonly warnings: readonly string[];
  /** What the project's file would run, if anything. */
  readonly projectCode?: ProjectCode;
}

export const NO_CONFIG: LoadedConfig = { config: { sensors: {} }, files: [], warnings: [] };

export function configFiles({ worktree }: Place): { user: string; project: string } {
  const [usual, other] = [join(worktree, '.attend.yaml'), join(worktree, '.claude/attend.yaml')];
  return { user: configPath('config.yaml'), project: !statOf(usual) && statOf(other) ? other : usual };
}

/** Changes when a config file does, or when a project becomes trusted. */
export function configFingerprint(place: Place): string {
  const { user, project } = configFiles(place);
  return [user, ...(statOf(project) ? [project, configPath(TRUST_FOLDER)] : [])].map(fingerprint).join();
}

/** The project's file merged over the user's, key by key. */
export async function loadConfig(place: Place): Promise<LoadedConfig> {
  const { user, project } = configFiles(place);
  let loaded = NO_CONFIG;
  for (const [file, base] of [
    [user, dirname(user)],
    [project, place.worktree],
  ] as const) {
    const text = readText(file, MAX_CONFIG_BYTES);
    if (text === undefined) {
      const misnamed = file.replace(/yaml$/, 'yml');
      if (statOf(misnamed))
        loaded = { ...loaded, warnings: [...loaded.warnings, `${misnamed}: not read; rename it to .yaml`] };
      continue;
    }
    // Without a file there is no need for yaml and zod, which would be a good part of a watcher's memory.
    const { parseConfig } = await import('./parse.js');
    const { config, warnings } = parseConfig(text, file, Object.keys(loaded.config.sensors));
    const layer = withPaths(config, base);
    loaded = {
      config: merge(loaded.config, layer),
      files: [...loaded.files, file],
      warnings: [...loaded.warnings, ...warnings],
      projectCode: file === project ? codeIn(layer, place.worktree, { project: place.project, file, text }) : undefined,
    };
  }
  return loaded;
}

function withPaths(config: Config, base: string): Config {
  const resolved = ({ script, module, ...rest }: SensorConfig): SensorConfig => {
    if (rest.command) return { ...rest, command: commandWithPaths(rest.command, base) };
    if (!script && !module) return rest;
    // Both are set, so that a module replaces an inherited script and the other way round.
    return { ...rest, script: script && expandPath(script, base), module: module && expandPath(module, base) };
  };
  const sensors = Object.entries(config.sensors).map(([name, sensor]) => [name, resolved(sensor)]);
  return { ...config, sensors: Object.fromEntries(sensors) };
}

// A command runs in the project, where a relative path from the user's config would name the project's file.
function commandWithPaths(command: readonly string[], base: string): string[] {
  const isPath = (part: string, index: number): boolean => (index === 0 ? /\// : /^\.\.?\/\S*$/).test(part);
  return command.map((part, index) => (isPath(part, index) ? expandPath(part, base) : expandVariables(part)));
}

/** Whatever in a command could be a file of the project, also inside the argument of `sh -c`. */
function filesNamedBy(command: readonly string[], worktree: string): string[] {
  const words = new Set(command.flatMap((part) => [part, ...part.split(/[\s"'`;|&<>()=]+/)]));
  return [...words]
    .filter((word) => word.split('/').every((name) => Buffer.byteLength(name) <= MAX_NAME_BYTES))
    .map((word) => resolve(worktree, word))
    .filter((path) => isInside(path, worktree));
}

function codeIn({ sensors }: Config, worktree: string, source: Omit<ProjectCode, 'runs'>): ProjectCode | undefined {
  const runs = Object.entries(sensors).flatMap(([sensor, { script, module, command }]) => {
    if (command) return [{ sensor, command: command.join(' '), files: filesNamedBy(command, worktree) }];
    const file = script ?? module;
    return file ? [{ sensor, command: file, files: [file] }] : [];
  });
  return runs.length > 0 ? { ...source, runs } : undefined;
}

export function merge<T>(under: T, over: T): T {
  const isSection = (value: unknown): value is Record<string, unknown> =>
    typeof value === 'object' && value !== null && !Array.isArray(value);
  if (!isSection(under) || !isSection(over)) return over;
  const merged = Object.entries(over).map(([key, value]) => [key, merge(under[key], value)]);
  return { ...under, ...Object.fromEntries(merged) };
}
