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
  {
    usage: 'port [name]',
    summary: "print this worktree's own port",
    details: 'It is the same each time for a name: PORT=$(attend port web) npm run dev',
    load: () => import('../commands/port.js'),
  },
  {
    usage: 'claim <glob...>',
    summary: 'ask peers to leave these files to you',
    options: {
      '--note <text>': 'tell peers why, in at most 200 characters',
      '--for <time>': 'how long it lasts, unless your session ends first (default 1h, at most 24h)',
      '--wait <time>': "block until no other agent's claim meets it, at most this long",
    },
    details: `Globs start from the current folder, and hold in every worktree. Quote them, so that they cover new files too:
  attend claim 'db/migrations/*.sql' src/cart --note "renumbering"
Exits 3 if another agent's claim meets one. Claim again to renew.`,
    load: () => import('../commands/claim.js'),
  },
  {
    usage: 'release [glob...]',
    summary: 'give up your claims within these globs, or all of them',
    load: () => import('../commands/release.js'),
  },
  { usage: 'claims', summary: "list the project's claims", load: () => import('../commands/claims.js') },
  {
    usage: 'note [action] [key] [value...]',
    summary: "set, get, list, take or remove the project's notes",
    choices: ['set', 'get', 'list', 'take', 'remove'],
    options: {
      '--for <time>': 'with set: keep it this long (by default until it is taken or removed)',
      '--content-type <type>': 'with set: text (the default), or json to store a parsed value',
      '--wait <time>': 'with get or take: block until there is one, at most this long',
      '--limit <n>': 'with list: how many (default 50, at most 10000)',
    },
    details: `Actions:
  set KEY VALUE  store a value; - as the value reads stdin
  get KEY        print the value, or exit 3
  list [PREFIX]  list the notes, the oldest first (the default)
  take PREFIX    print the oldest match and remove it, or exit 3
  remove KEY     remove a note`,
    load: () => import('../commands/note.js'),
  },
  {
    usage: 'wait <name> [duration]',
    summary: 'block until an agent has ended its turn or its session',
    choices: 'agents',
    options: { '--wait <time>': 'the same as the duration' },
    details: 'It exits 3 after the duration (default 10m), or if waits form a cycle.',
    load: () => import('../commands/wait.js'),
  },
];
