// Does what src/delivery/hooks/launcher.sh does. The script itself is tested in test/hooks/launcher.process.test.ts.

import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse } from 'shell-quote';
import { main } from '../../../src/cli/program.ts';
import { WAKE_TEXT } from '../../../src/clients/hook-event.ts';
import { newCallId } from '../../../src/delivery/hooks/call.ts';
import { sleep } from '../../../src/host/host.ts';
import { isSwitchedOff } from '../../../src/host/installation.ts';
import { dataPath } from '../../../src/host/paths.ts';
import { writeErr, writeOut } from '../../../src/host/stdio.ts';
import { PipeTable } from './pipes.ts';
import type { Program, SimulatedProcess } from './process.ts';

/** The word that stands for the launcher in a command line. */
export const LAUNCHER = 'attend-launcher';

const DEADLINE = 2000;

/** `host.args` are `hook`, the client and any flag, and the payload is on stdin. */
export const launcher: Program = async (host, self) => {
  if (host.args[0] !== 'hook') return main([...host.args], host);
  host.setTitle('attend');
  const payload = await text(host.stdin);
  if (isSwitchedOff(host)) return 0;
  return host.args[2] === '--wait' ? waitForWake(self, payload) : handOver(self, payload);
};

/** Nothing unless a watcher in this pid namespace serves the payload's session. */
function passOf({ host, machine, namespace }: SimulatedProcess, payload: string) {
  const [, id] = /"session(?:_id|Id)":\s*"([\w-]+)"/.exec(payload) ?? [];
  const path = dataPath(host, 'run', 'passes', `${host.args[1]}-${id}`);
  if (!existsSync(path)) return undefined;
  const words = parse(readFileSync(path, 'utf8')) as string[];
  const pass = Object.fromEntries(words.map((word) => word.split(/=(.*)/s, 2)));
  const { watcher, queue: queuePath, client_pid: clientPid, pipes, project } = pass;
  const variables: string[] = pass.variables.match(/\w+/g);
  const queue = PipeTable.of(machine).queue(queuePath);
  const isServed =
    [...queue.listeners].some(({ pid }) => pid === Number(watcher)) &&
    machine.processes.get(Number(watcher))?.namespace === namespace;
  return isServed && existsSync(queuePath) ? { queue, clientPid, variables, pipes, project } : undefined;
}

function startNode(self: SimulatedProcess, input: string, reason: string, callId = ''): SimulatedProcess {
  const { args, entryFile, platform } = self.host;
  const env = { ...self.env, ATTEND_LAUNCHED: reason, ATTEND_CALL: callId, ATTEND_PARENT: `${self.firstParentPid}` };
  const parent = self.isAlive ? self : undefined;
  const options = { parent, env, input, cwd: self.cwd, namespace: self.namespace, entry: entryFile(), platform };
  return self.machine.startAttend(reason === 'check' ? args.slice(0, 2) : args, options);
}

/** The Node shares the launcher's output, and a client that kills a hook kills both. */
async function inNode(self: SimulatedProcess, payload: string, callId?: string): Promise<number> {
  const node = startNode(self, payload, 'first', callId);
  node.beforeOutput = (output) => {
    self.beforeOutput(output);
    if (!self.isAlive) return;
    self.out += output;
    self.afterOutput(output);
  };
  self.hold(() => node.kill('SIGKILL'));
  await node.exited;
  self.err += node.err;
  return 0;
}

async function handOver(self: SimulatedProcess, payload: string): Promise<number> {
  const { host, machine } = self;
  const pass = passOf(self, payload);
  if (!pass) return inNode(self, payload);
  const id = newCallId(host);
  let isWaiting = true;
  const outcome = await new Promise<string | undefined>((resolve) => {
    function stopWaiting(why?: string): void {
      isWaiting = false;
      deadline.unsubscribe();
      resolve(why);
    }
    const deadline = host.scheduler.schedule(() => stopWaiting('late'), DEADLINE);
    pass.queue.waiting.push({
      call: {
        id,
        client: host.args[1],
        parentPid: host.parentPid,
        cwd: self.cwd,
        env: Object.fromEntries(Object.entries(self.env).filter(([name]) => pass.variables.includes(name))),
        payload,
        isWaiting: () => isWaiting && self.isAlive,
        print: ({ out, err }) =>
          new Promise((printed) => {
            if (!isWaiting || !self.isAlive) return printed(false);
            self.hold(() => printed(false));
            if (err) void writeErr(host, `${err}\n`);
            const written = out ? writeOut(host, `${out}\n`) : Promise.resolve();
            written.then(
              () => printed(true),
              () => printed(false),
            );
          }),
        dismiss: () => stopWaiting('later'),
      },
      onEnd(ended) {
        if (isWaiting && self.isAlive) stopWaiting(ended === 'stored' ? ended : 'node');
        else if (ended !== 'stored') startNode(self, payload, 'late', id);
      },
    });
    for (const listener of pass.queue.listeners) listener.take();
  });
  if (outcome === 'node' && !self.out) return inNode(self, payload, id);
  const isChecked = [...machine.processes.values()].some(({ env }) => env.ATTEND_LAUNCHED === 'check');
  if (outcome === 'late' && !isChecked) startNode(self, pass.project, 'check');
  return 0;
}

async function waitForWake(self: SimulatedProcess, payload: string): Promise<number> {
  const { host, env } = self;
  const isClaude = host.args[1] === 'claude';
  const told = `${env.CLAUDE_CODE_SESSION_ATTENDED ?? ''},${env.CLAUDE_CODE_ENTRYPOINT ?? ''}`;
  const asksNode = isClaude && !/^1,(cli)?$/.test(told);
  if (asksNode && !/^(1,|,cli$|,claude-)/.test(told)) return 0;
  for (let attempt = 0; ; attempt++) {
    const pass = asksNode ? undefined : passOf(self, payload);
    const clientPid = (isClaude ? env.CLAUDE_PID : env.ATTEND_CLIENT_PID) ?? pass?.clientPid;
    let pipes = pass && clientPid === pass.clientPid && existsSync(dirname(pass.pipes)) ? pass.pipes : undefined;
    if (!pipes) {
      const node = startNode(self, payload, attempt === 0 ? 'first' : 'again');
      await node.exited;
      pipes = node.out;
    }
    if (!pipes || !self.isAlive) return 0;
    const word = await listen(self, `${pipes}-${self.pid}-${attempt}`);
    if (word === 'leave') return 0;
    if (word === 'wake') return writeErr(host, WAKE_TEXT).then(() => 2);
  }
}

/** Nothing if no watcher has held the pipe for a while. */
function listen(self: SimulatedProcess, path: string): Promise<string | undefined> {
  const { host, machine } = self;
  const { waiters } = PipeTable.of(machine);
  const close = self.hold(() => waiters.delete(path));
  return new Promise<string | undefined>((resolve) => {
    const unlessHeld = (): void => (pipe.holders > 0 ? undefined : resolve(undefined));
    const pipe = {
      holders: 0,
      hear: (word: string) => (word === 'held' ? undefined : machine.soon(() => resolve(word))),
      onDropped: () => void sleep(host, 1000).then(unlessHeld),
    };
    waiters.set(path, pipe);
    writeFileSync(path, '');
    writeFileSync(join(dirname(path), 'wake'), '\n');
    void sleep(host, 5000).then(unlessHeld);
  }).finally(close);
}
