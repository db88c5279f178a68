import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../support/sandbox.ts';

// As under a user's shell, the terminal outlives the client: no hang-up sweeps away what the client leaves behind.
const AS_A_JOB = '"$@"; echo "[exited]"; exec sleep infinity';

const KEY_PAUSE = 250;

let opened = 0;

/** Runs a command in a tmux window, to be typed into and read as a person would. */
export function openTerminal(box, command, cwd) {
  // Gemini ends a paste with a timer, which on a busy machine outlasts any pause. Typed keys go by the clock.
  const types = command.includes('gemini');
  const name = `terminal-${++opened}`;
  const tmux = (...args) =>
    execFileSync('tmux', ['-f', '/dev/null', '-S', `${box.home}/tmux`, ...args], { env: box.env, encoding: 'utf8' });
  tmux('new-session', '-d', '-s', name, '-x', '160', '-y', '60', '-c', cwd, 'bash', '-mc', AS_A_JOB, '-', ...command);

  const terminal = {
    screen: () => tmux('capture-pane', '-p', '-t', `${name}:`).replace(/\n+/g, '\n'),
    press: (...keys) => tmux('send-keys', '-t', `${name}:`, ...keys),

    shows: (expected) =>
      until(
        () => (typeof expected === 'string' ? terminal.screen().includes(expected) : expected.test(terminal.screen())),
        () => `the screen to show ${expected}:\n${terminal.screen()}`,
      ),

    /** Picks from a menu. Codex drops the keys that come just as one opens, so each move is checked. */
    async choose(option) {
      await terminal.shows(option);
      await until(async () => {
        terminal.press('Down');
        await sleep(KEY_PAUSE);
        return new RegExp(`› .*${option}`).test(terminal.screen());
      });
      terminal.press('Enter');
    },

    async enter(line) {
      if (types) terminal.press('-l', line);
      else tmux('set-buffer', line, ';', 'paste-buffer', '-p', '-t', `${name}:`);
      await terminal.shows(line);
      // Within some 40 ms of the text, the clients take Enter for part of a paste. Nothing shows when that is over.
      await sleep(KEY_PAUSE);
      terminal.press('Enter');
    },
  };
  return terminal;
}
