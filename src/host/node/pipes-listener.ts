// The watcher's side of a hook call. The other side is launcher.sh, and docs/architecture.md describes the exchange.
import { execFile } from 'node:child_process';
import { closeSync, constants, mkdirSync, openSync, readSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { codeOf } from '../../system/errors.js';
import { listFolder, modifiedAt, removeFile, statOf } from '../../system/files.js';
import type { HookOutput, LauncherCall, Listener } from '../pipes.js';
import { openToWrite } from './open-pipe.js';

// Opening both ends never blocks. It also means that no pipe ever ends, which macOS would not tell an event loop anyway.
const BOTH_ENDS = constants.O_RDWR | constants.O_NONBLOCK;
const SILENCE_LIMIT = 10_000;
const LOOK_EVERY = 50;
const LATE_AFTER = 1000;
const ABANDONED_AFTER = 60_000;

export async function listen(queue: string, calls: string, onCall: (call: LauncherCall) => void): Promise<Listener> {
  for (const folder of [dirname(queue), calls]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  // The queue outlives its watcher, so that the next one finds the calls that this one never took.
  if (!statOf(queue)?.isFIFO()) await makePipe(queue);
  // What launchers noted of the last watcher's end.
  for (const mark of ['checker', 'lost']) removeFile(`${queue}.${mark}`);
  const sweeps = setInterval(removeAbandoned, ABANDONED_AFTER, calls).unref();
  const descriptor = openSync(queue, BOTH_ENDS);
  const input = new Socket({ fd: descriptor, writable: false });
  const unfinished = new Set<Promise<unknown>>();
  createInterface({ input }).on('line', (name) => {
    // A launcher whose call fails here sees its pipe end, and starts a Node.
    const taking = take(join(calls, name), onCall).catch(() => {});
    unfinished.add(taking);
    void taking.then(() => unfinished.delete(taking));
  });
  return {
    descriptor,
    async close() {
      await setTimeout(LOOK_EVERY);
      clearInterval(sweeps);
      input.destroy();
      await Promise.all(unfinished);
    },
  };
}

async function makePipe(path: string): Promise<void> {
  removeFile(path);
  await promisify(execFile)('mkfifo', ['-m', '600', path], { env: { PATH: `${process.env.PATH}:/usr/bin:/bin` } });
}

/** Frees the pipes of launchers that were killed, and has one whose call no watcher has taken start a Node. */
function removeAbandoned(calls: string): void {
  for (const name of listFolder(calls).filter((each) => !each.includes('.'))) {
    const call = join(calls, name);
    if (Date.now() - modifiedAt(call) > ABANDONED_AFTER) freeIfUnused(call);
  }
}

/** Returns whether it could. The next launcher must find the pipes empty, and held by nobody. */
function freeIfUnused(call: string): boolean {
  // Looking for a reader opens the pipe and closes it, which ends the wait of a launcher that no watcher has taken.
  if (hasReader(`${call}.stored`) || hasReader(`${call}.out`)) return false;
  let pipe: number | undefined;
  try {
    pipe = openSync(`${call}.out`, constants.O_RDONLY | constants.O_NONBLOCK);
    if (readSync(pipe, Buffer.alloc(1)) > 0) return false;
    removeFile(call);
    return true;
  } catch {
    // The sleep of a launcher that was killed still holds it.
    return false;
  } finally {
    if (pipe !== undefined) closeSync(pipe);
  }
}

async function take(call: string, onCall: (call: LauncherCall) => void): Promise<void> {
  const descriptor = openSync(`${call}.in`, BOTH_ENDS);
  let stored: number | undefined;
  let input: Socket | undefined;
  try {
    // This lets the launcher write, so it comes before the slower steps.
    stored = openSync(`${call}.stored`, BOTH_ENDS);
    const madeAt = Math.ceil(modifiedAt(call));
    const socket = new Socket({ fd: descriptor, writable: false });
    input = socket;
    const [client = '', parentPid, cwd = '/', payload = '', ...variables] = await readFields(socket);
    const id = `${Date.now() - madeAt > LATE_AFTER ? madeAt : Date.now()}-${Math.random().toString(36).slice(2)}`;
    writeSync(stored, `${id}\n`);
    let isDismissed = false;
    const outcome = await new Promise<string>((finish) => {
      onCall({
        id,
        client,
        parentPid: Number(parentPid),
        cwd,
        env: Object.fromEntries(variables.map((entry) => entry.split(/=(.*)/s, 2))),
        payload,
        isWaiting: () => !isDismissed && hasReader(`${call}.out`),
        print: (output) => print(`${call}.out`, output, socket),
        dismiss() {
          isDismissed = true;
          void say(`${call}.out`, 'later\n');
        },
        finish,
      });
    });
    writeSync(stored, `${outcome}\n`);
    if (outcome !== 'stored') return;
    await say(`${call}.out`, 'end\n');
  } finally {
    if (input) input.destroy();
    else closeSync(descriptor);
    if (stored !== undefined) closeSync(stored);
  }
  for (let wait = LOOK_EVERY; wait < SILENCE_LIMIT; wait *= 2) {
    await setTimeout(wait);
    if (freeIfUnused(call)) return;
  }
}

/** Each field ends with a NUL, which no shell variable can hold. The first one counts them all. */
function readFields(input: Socket): Promise<string[]> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let ends = 0;
    function onData(chunk: Buffer): void {
      chunks.push(chunk);
      for (let at = chunk.indexOf(0); at >= 0; at = chunk.indexOf(0, at + 1)) ends++;
      if (ends === 0 || ends < Number.parseInt(`${chunks[0]?.subarray(0, 4)}`, 10)) return;
      input.off('data', onData).setTimeout(0);
      resolve(Buffer.concat(chunks).toString().split('\0').slice(1, -1));
    }
    input.on('data', onData).on('error', reject);
    input.setTimeout(SILENCE_LIMIT, () => reject(new Error('the launcher fell silent')));
  });
}

function hasReader(path: string): boolean {
  const pipe = openToWrite(path);
  if (pipe !== undefined) closeSync(pipe);
  return pipe !== undefined;
}

/** Returns whether it could. The pipe is held only meanwhile, because the launcher's deadline is that pipe's end. */
async function say(path: string, text: string): Promise<boolean> {
  let rest = Buffer.from(text);
  for (const end = performance.now() + SILENCE_LIMIT; performance.now() < end; await setTimeout(1)) {
    const pipe = openToWrite(path);
    if (pipe === undefined) return false;
    try {
      rest = rest.subarray(writeSync(pipe, rest));
      if (rest.length === 0) return true;
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') return false;
    } finally {
      closeSync(pipe);
    }
  }
  return false;
}

async function print(path: string, { out, err }: HookOutput, input: Socket): Promise<boolean> {
  const marked = (mark: string, text?: string): string[] => text?.split('\n').map((line) => `${mark} ${line}`) ?? [];
  let word: string | undefined;
  const heard = new Promise<void>((resolve) => {
    input.once('data', (chunk) => {
      word = `${chunk}`;
      resolve();
    });
  });
  let isThere = await say(path, [...marked('err', err), ...marked('out', out), 'confirm\n'].join('\n'));
  for (const end = performance.now() + SILENCE_LIMIT; isThere && !word && performance.now() < end; ) {
    await Promise.race([heard, setTimeout(LOOK_EVERY)]);
    isThere = !!word || hasReader(path);
    // A launcher that has gone may have spoken first, so the event loop gets one more look at the pipe.
    if (!word) await setImmediate().then(() => setImmediate());
  }
  return word === 'printed\n';
}
