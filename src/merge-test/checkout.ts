// The one private folder in which a project's merged trees are tested.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { timer } from 'rxjs';
import { timeLimit } from '../../operators/failures.js';
import { age } from '../../streams/format.js';
import { HOUR, SECOND } from '../../streams/sensor.js';
import { failingPart, gistOfLog } from '../../streams/sensors/forge-log.js';
import type { Ask } from '../git/git.js';
import { ignoring, LOCKFILES } from '../git/merge/ignored.js';
import type { Scratch } from '../git/merge/scratch.js';
import type { Host } from '../host/host.js';
import { dataPath, shortHash } from '../host/paths.js';
import { run } from '../host/run.js';
import { isAlive, stampOf } from '../host/stamps.js';
import { codeOf } from '../system/errors.js';
import { modifiedAt, readText, removeFile } from '../system/files.js';
import { listOf, parseObject } from '../system/json.js';
import type { MergeTest } from './settings.js';

const WHY_LINES = 4;
const NOT_FOUND = 127;
// Both streams go to one, in their order, and only the end of a long log is read.
const SCRIPT = '{ nice -n 19 "$@" 2>&1; echo " $?"; } | tail -c 1000000';

const isLockfile = ignoring([...LOCKFILES, 'requirements*.txt']);

export class Checkout {
  readonly #folder: string;
  readonly #files: string;

  constructor(
    readonly host: Host,
    project: string,
    readonly test: MergeTest,
    readonly ask: Ask,
  ) {
    this.#folder = dataPath(host, 'merge-tests', shortHash(project));
    this.#files = join(this.#folder, 'checkout');
  }

  /** Waits until no other process uses the folder. Returns a function that gives it up. */
  async take(): Promise<() => void> {
    const { host } = this;
    const lock = join(this.#folder, 'owner');
    mkdirSync(this.#files, { recursive: true, mode: 0o700 });
    while (true) {
      try {
        writeFileSync(lock, stampOf(host, host.pid), { flag: 'wx' });
        // A git that was killed leaves this behind.
        removeFile(join(this.#folder, 'index.lock'));
        return () => removeFile(lock);
      } catch (error) {
        if (codeOf(error) !== 'EEXIST') throw error;
      }
      const owner = readText(lock);
      const isHeld = (owner ? isAlive(host, owner) : undefined) ?? host.now() - modifiedAt(lock) < HOUR;
      if (isHeld) await this.ask(timer(SECOND, host.scheduler));
      else removeFile(lock);
    }
  }

  /** The lines that say why that tree fails, or nothing if it passes. */
  async failureOf(scratch: Scratch, tree: string): Promise<{ why: string; isOfSetup: boolean } | undefined> {
    const options = { worktree: this.#files, env: { GIT_INDEX_FILE: join(this.#folder, 'index') } };
    const record = join(this.#folder, 'setup.json');
    const { setup = [], command } = this.test;
    const lockfiles = (await scratch.git(['ls-tree', '-r', '-z', tree])).text
      .split('\0')
      .filter((entry) => isLockfile(entry.slice(entry.indexOf('\t') + 1)));
    const stamp = JSON.stringify([setup, lockfiles]);
    const last = parseObject(readText(record, 64 * 1024 * 1024));

    await scratch.git(['read-tree', '--reset', '-u', tree], options);
    // What one run has built must not decide the next. What the setup has made stays.
    const kept = listOf(last.made).flatMap((path) => ['-e', `/${`${path}`.replace(/[*?[\\]/g, '\\$&')}`]);
    await scratch.git(['clean', '-ffdxq', ...kept], options);
    if (setup.length > 0 && last.stamp !== stamp) {
      writeFileSync(record, JSON.stringify({ made: last.made }));
      const failure = await this.#run(setup);
      if (failure !== undefined) return { why: `${setup.join(' ')} fails: ${failure}`, isOfSetup: true };
      const made = (await scratch.git(['ls-files', '--others', '--directory', '-z'], options)).text.split('\0');
      writeFileSync(record, JSON.stringify({ stamp, made: made.filter(Boolean) }));
    }
    const why = await this.#run(command);
    return why === undefined ? undefined : { why, isOfSetup: false };
  }

  async #run(words: readonly string[]): Promise<string | undefined> {
    const { host, test } = this;
    // The checkout is no repository, and a git that the tests run must not find one above it.
    const env = {
      ...host.env,
      CI: 'true',
      GIT_CEILING_DIRECTORIES: this.#folder,
      GIT_DIR: undefined,
      GIT_WORK_TREE: undefined,
      GIT_INDEX_FILE: undefined,
      ATTEND_OFF: '1',
    };
    const tooLong = `${words.join(' ')} did not end within ${age(test.timeout)}: raise sensors.merge-test.timeout`;
    const running = run(host, '/bin/sh', ['-c', SCRIPT, 'sh', ...words], { cwd: this.#files, env, tied: true });
    const { text } = await this.ask(running.pipe(timeLimit(test.timeout, tooLong, host.scheduler)));
    const [ending = '', code] = / (\d+)\n$/.exec(text) ?? [];
    const log = text.slice(0, text.length - ending.length).replaceAll(`${this.#files}/`, '');
    if (Number(code) === NOT_FOUND && /^nice: /.test(log))
      throw new Error(`${words[0]} is not installed, or not on PATH`);
    return code === '0' ? undefined : gistOfLog(failingPart(log), WHY_LINES).join('\n') || `exit code ${code}`;
  }
}
