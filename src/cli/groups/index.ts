import { AGENTS } from './agents.js';
import type { CommandSpec } from './command-spec.js';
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

export const EXAMPLES = `
Examples:
  attend init                    hook up the agent clients that you have
  attend top                     see every agent, live
  attend run                     watch this repository
  attend build -- npm test       have a build's outcome reported
  attend send --to api "merged"  write to an agent`;
