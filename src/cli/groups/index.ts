import { AGENTS } from './agents.js';
import { type CommandSpec, nameOf, shown } from './command-spec.js';
import { MAIL } from './mail.js';
import { SET_UP } from './set-up.js';
import { SHARE } from './share.js';
import { WATCH } from './watch.js';

export const GROUPS: Readonly<Record<string, readonly CommandSpec[]>> = {
  'Set up:': SET_UP,
  'Watch:': WATCH,
  'Mail:': MAIL,
  'Agents:': AGENTS,
  'Share:': SHARE,
};

export const DESCRIPTION = 'Notices for your coding agents: what changed around them, and mail from each other.';

const FIRST_FIVE = `  attend init                    hook up the agent clients that you have
  attend doctor                  check that the hooks fire
  attend top                     see every agent, live, and answer them
  attend send --to api "merged"  write to an agent
  attend recap                   catch up on what happened while you were away`;

export const EXAMPLES = `\nExamples:\n${FIRST_FIVE}`;

/** What bare `attend` prints. It fits 24 lines of 80 columns. */
export function firstScreen(): string {
  const groups = Object.entries(GROUPS).map(
    ([group, specs]) => `  ${group.padEnd(8)}${shown(specs).map(nameOf).join(' ')}`,
  );
  return `attend tells coding agents what changed around them, and carries their mail.

Start with:
${FIRST_FIVE}

All commands:
${groups.join('\n').replace(/(?=.{81})(.{1,80}) /g, `$1\n${' '.repeat(10)}`)}

attend demo shows it at work. attend --help says what each command does,
and attend COMMAND --help how to use it.
`;
}
