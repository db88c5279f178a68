import type { CommandSpec } from './command-spec.js';

export const SHARE: readonly CommandSpec[] = [
  {
    usage: 'lock <name> <command...>',
    summary: 'run a command while holding a lock',
    options: {
      '--wait <time>': 'wait at most this long for the lock (default 10m)',
      '--user': 'one lock for all of your projects',
    },
    json: false,
    details:
      'Put -- before the command: attend lock db -- npm test\nThe exit code is that of the command, or 3 after a timeout or a deadlock.',
    load: () => import('../commands/lock.js'),
  },
  {
    usage: 'locks',
    summary: 'list the locks, with their holders and queues',
    agentless: true,
    load: () => import('../commands/locks.js'),
  },
];
