import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';

const XDG_DEFAULTS: Readonly<Record<string, string>> = {
  XDG_CONFIG_HOME: '.config',
  XDG_STATE_HOME: '.local/state',
  XDG_DATA_HOME: '.local/share',
  XDG_CACHE_HOME: '.cache',
};

function xdg(variable: string): string | undefined {
  const [value, fallback] = [process.env[variable], XDG_DEFAULTS[variable]];
  return value && isAbsolute(value) ? value : fallback && join(homedir(), fallback);
}

export const configPath = (...parts: string[]): string => join(`${xdg('XDG_CONFIG_HOME')}/attend`, ...parts);
export const dataPath = (...parts: string[]): string => join(`${xdg('XDG_DATA_HOME')}/attend`, ...parts);
export const statePath = (...parts: string[]): string => join(`${xdg('XDG_STATE_HOME')}/attend`, ...parts);

/** Expands `~`, `$HOME` and `$XDG_*`, and nothing else. */
export function expandVariables(path: string): string {
  return path
    .replace(/^~(?=\/|$)/, () => homedir())
    .replace(/\$\{(HOME|XDG_\w+)\}|\$(HOME\b|XDG_\w+)/g, (all, braced?: string, bare?: string) => {
      const name = braced ?? bare ?? '';
      return name === 'HOME' ? homedir() : (xdg(name) ?? all);
    });
}

export function expandPath(path: string, base: string): string {
  return resolve(base, expandVariables(path));
}

export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);
}

export function withTilde(path: string): string {
  return isInside(path, homedir()) ? `~${path.slice(homedir().length)}` : path;
}
