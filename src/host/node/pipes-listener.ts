// The watcher's side of a hook call. The other side is launcher.sh, and docs/architecture.md describes the exchange.
import { execFile } from 'node:child_process';
import { closeSync, constants, mkdirSync, openSync, readSync, writeSync } from 'node:fs';
import { type ConnectOpts, Socket, type SocketConstructorOpts } from 'node:net';
import { dirname, join } from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { codeOf } from '../../system/errors.js';
import { listFolder, modifiedAt, removeFile, statOf } from '../../system/files.js';
import type { HookOutput, LauncherCall, Listener } from '../pipes.js';
import { CallInput } from './call-input.js';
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
  const unfinished = new Set<Promise<unknown>>();
  const input = readLines(descriptor, (name) => {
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

/** With `onread`, a line passes through no stream, which would cost each hook a twentieth of a millisecond. */
function readLines(descriptor: number, onLine: (line: string) => void): Socket {
  const buffer = Buffer.alloc(4096);
  let unfinished = '';
  function callback(length: number): boolean {
    const lines = (unfinished + buffer.toString('latin1', 0, length)).split('\n');
    unfinished = lines.pop() ?? '';
    for (const line of lines) onLine(line);
    return true;
  }
  const options: SocketConstructorOpts & ConnectOpts = {
    fd: descriptor,
    writable: false,
    onread: { buffer, callback },
  };
  return new Socket(options);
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
  const input = new CallInput(openSync(`${call}.in`, BOTH_ENDS));
  let stored: number | undefined;
  try {
    // This lets the launcher write, so it comes before the slower steps.
    stored = openSync(`${call}.stored`, BOTH_ENDS);
    const madeAt = Math.ceil(modifiedAt(call));
    const [client = '', parentPid, cwd = '/', payload = '', ...variables] = await input.fields(SILENCE_LIMIT);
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
        print: (output) => print(`${call}.out`, output, input.socket()),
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
    input.close();
    if (stored !== undefined) closeSync(stored);
  }
  for (let wait = LOOK_EVERY; wait < SILENCE_LIMIT; wait *= 2) {
    await setTimeout(wait);
    if (freeIfUnused(call)) return;
  }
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
