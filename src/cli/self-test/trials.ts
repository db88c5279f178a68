// Each trial uses the installed attend as a client or a user would. It returns what it saw, or throws what went wrong.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { interval } from 'rxjs';
import { quote } from 'shell-quote';
import type { Host } from '../../host/host.js';
import { hookCommands, writeLauncher } from '../../setup/launcher.js';
import { objectOf, parseObject } from '../../system/json.js';
import type { TrialHome } from '../trial-home.js';

function expect(holds: unknown, failure: string): void {
  if (!holds) throw new Error(failure);
}

/** `what` stands for a command that would show the user's PATH. */
async function expectCode(home: TrialHome, code: number, command: string, what = `\`${command}\``): Promise<void> {
  const result = await home.run('shop', 'sender', command);
  expect(result.code === code, `${what} exited with ${result.code}, and not ${code}: ${result.output}`);
}

/** Plays a session of Claude Code, with this process as the client. */
export class TrialSession {
  readonly #host: Host;
  readonly #home: TrialHome;

  constructor(host: Host, home: TrialHome) {
    this.#host = host;
    this.#home = home;
  }

  /** The hook's command line, which finds the trial's home whatever shell runs it. */
  #line(command: string, event: string): string {
    const session = { CLAUDE_PID: this.#host.pid, CLAUDE_CODE_SESSION_ID: 'trial', CLAUDE_CODE_SESSION_ATTENDED: 1 };
    const variables = Object.entries({ ...this.#home.environment(), ...session, ATTEND_AGENT: 'trial' });
    const payload = JSON.stringify({ session_id: 'trial', cwd: this.#home.path('shop'), hook_event_name: event });
    const words = ['env', '-i', ...variables.map(([name, value]) => `${name}=${value}`), 'sh', '-c', command];
    return `printf %s ${quote([payload])} | ${quote(words)}`;
  }

  #hook = (event: string): string => this.#line(hookCommands(this.#home.hostIn('.'), 'claude').hook, event);

  async hookInOwnShell(): Promise<string> {
    const { env } = this.#host;
    const shell = env.SHELL || '/bin/sh';
    writeLauncher(this.#home.hostIn('.'));
    await expectCode(
      this.#home,
      0,
      `${this.#hook('SessionStart')} && attend send --to trial first-mail`,
      'a hook and a send',
    );
    this.#home.write('hook.sh', this.#hook('PostToolBatch'));
    // The shell has the user's own environment, since their profile is what may spoil an answer.
    const child = this.#home.spawn(shell, ['-c', quote(['/bin/sh', this.#home.path('hook.sh')])], '.', env);
    const answer = await text(child.output);
    // What a profile prints may be private.
    expect(answer.includes('first-mail'), `a hook that ${basename(shell)} ran delivered no mail`);
    expect(
      objectOf(parseObject(answer).hookSpecificOutput).additionalContext,
      `the profile of ${basename(shell)} prints something, which spoils a hook's answer: make it silent unless the shell is interactive`,
    );
    return `a hook delivers mail through ${basename(shell)}`;
  }

  async wake(): Promise<string> {
    await expectCode(this.#home, 0, this.#hook('Stop'), 'a hook');
    const waiter = this.#home.run(
      'shop',
      'trial',
      this.#line(hookCommands(this.#home.hostIn('.'), 'claude').waiter, 'Stop'),
    );
    await expectCode(this.#home, 0, 'attend send --to trial second-mail');
    const { code, output } = await waiter;
    expect(code === 2, `the idle session's waiter exited with ${code}, and not 2: ${output}`);
    return 'mail wakes an idle session';
  }
}

export async function lock(home: TrialHome): Promise<string> {
  const holder = home.start('shop', 'holder', `exec attend lock trial -- sh -c 'echo held; cat'`);
  const [said] = await Promise.race([once(holder.output, 'data'), holder.exit.then(() => [''])]);
  expect(`${said}`.startsWith('held'), `attend lock did not run its command: ${said}`);
  await expectCode(home, 3, 'attend lock trial --wait 0 -- true');
  holder.child.stdin?.end();
  await expectCode(home, 0, 'attend lock trial --wait 5s -- true');
  return 'a lock keeps a second command out, and then passes on';
}

export function fileEvent(host: Host, home: TrialHome): Promise<string> {
  home.write('watched/file', '');
  return new Promise((resolve, reject) => {
    // On macOS, watching starts a moment late.
    const writes = interval(100, host.scheduler).subscribe((n) =>
      writeFileSync(join(home.path('watched'), 'file'), `${n}`),
    );
    writes.add(
      host.watch(
        home.path('watched'),
        (name) => {
          if (name === undefined) return;
          writes.unsubscribe();
          resolve('a change of a file is noticed');
        },
        reject,
      ),
    );
    home.onRemove(() => writes.unsubscribe());
  });
}

export async function conflict(home: TrialHome): Promise<string> {
  for (const folder of ['shop', 'api']) home.write(`${folder}/src/db.ts`, `${folder}\n`);
  await expectCode(home, 3, 'attend overlap --check');
  return 'git finds a conflict between two worktrees';
}

export async function processTable({ processes, pid, parentPid }: Host): Promise<string> {
  const facts = processes.factsOf(pid);
  expect(facts?.parent === parentPid, "this process's parent cannot be read");
  expect(processes.isAlive(pid, facts?.start ?? ''), 'this process does not count as alive');
  expect(
    (await processes.list()).some((one) => one.pid === pid),
    'the list of processes lacks this one',
  );
  expect((await processes.workingFolders([pid])).get(pid), "a process's folder cannot be read, as without lsof");
  return 'processes, their parents and their folders can be read';
}
