import { type CommandSpec, READING } from './command-spec.js';

export const AGENTS: readonly CommandSpec[] = [
  {
    usage: 'begin [name]',
    summary: 'take a name, then print everything new',
    options: READING,
    load: () => import('../commands/begin.js'),
  },
  { usage: 'whoami', summary: 'print your name', load: () => import('../commands/whoami.js') },
  { usage: 'peers', summary: 'list the other live agents', load: () => import('../commands/peers.js') },
];
