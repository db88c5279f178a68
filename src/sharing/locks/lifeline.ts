import { accessSync, closeSync, constants, mkdirSync, openSync, renameSync } from 'node:fs';
import { explain } from '../../store/store-error.js';
import { codeOf } from '../../system/errors.js';
import { listFolder, removeFile } from '../../system/files.js';
import { statePath } from '../../system/paths.js';

// A lifeline is a named pipe that a process keeps open for reading, and that its children can inherit. The kernel
// closes it however they end, and whether it has a reader can be told from any pid namespace.

export interface Lifeline {
  readonly name: string;
  readonly fd: number;
  /** Call once nothing in the store names it, and no child has it open. */
  end(): void;
}

const SPARE = 'spare-';
const LEFT_BEHIND_AFTER = 60 * 60 * 1000;

const pathOf = (name = ''): string => statePath('lifelines', name);

export function openLifeline(): Lifeline {
  try {
    // In a sandbox, this fails with a cause that has a known fix.
    accessSync(statePath(), constants.W_OK);
    return takePipe();
  } catch (error) {
    throw explain(error, pathOf());
  }
}

function takePipe(): Lifeline {
  const name = `${Date.now()}-${Math.random().toString(36).slice(2)}`;
  const existing = listFolder(pathOf());
  // Making a pipe takes a program, so one is handed from each user to the next.
  if (!existing.some((spare) => spare.startsWith(SPARE) && rename(spare, name))) makePipe(name);
  const fd = openSync(pathOf(name), constants.O_RDONLY | constants.O_NONBLOCK);
  for (const old of existing) {
    if (Number.parseInt(old, 10) < Date.now() - LEFT_BEHIND_AFTER && !isOpen(old)) removeFile(pathOf(old));
  }
  return {
    name,
    fd,
    end() {
      closeSync(fd);
      rename(name, SPARE + name);
    },
  };
}

/** Only the kernel's word that nobody reads it counts as an end. */
export function isOpen(name: string): boolean {
  try {
    closeSync(openSync(pathOf(name), constants.O_WRONLY | constants.O_NONBLOCK));
    return true;
  } catch (error) {
    return codeOf(error) !== 'ENXIO' && codeOf(error) !== 'ENOENT';
  }
}

function makePipe(name: string): void {
  mkdirSync(pathOf(), { recursive: true, mode: 0o700 });
  // The shell finds it on the system's own path, whatever $PATH says.
  process
    .getBuiltinModule('node:child_process')
    .execFileSync('/bin/sh', ['-c', 'command -p mkfifo -m 600 "$0" || mkfifo -m 600 "$0"', pathOf(name)], {
      stdio: ['ignore', 'ignore', 'inherit'],
    });
}

function rename(from: string, to: string): boolean {
  try {
    renameSync(pathOf(from), pathOf(to));
    return true;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return false;
    throw error;
  }
}
