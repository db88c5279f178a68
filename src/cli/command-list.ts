export interface CommandSpec {
  readonly usage: string;
  readonly summary: string;
  readonly options?: Readonly<Record<string, string>>;
  /** The options that may be given more than once. */
  readonly repeatable?: readonly string[];
  /** What --json does, or false where there is no such flag. */
  readonly json?: string | false;
  readonly details?: string;
  /** Flags after the first argument belong to another program. */
  readonly passThrough?: boolean;
  /** Only the command that runs is loaded. It may return its exit code. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most commands return nothing
  load(): Promise<{ default: (args: string[], options: never) => Promise<number | void> }>;
}

const READING = { '--peek': 'mark nothing read', '--limit <n>': 'how many (default 50, at most 500)' };
const LABELS = {
  '--type <type>': 'a label for the message (default message)',
  '--content-type <type>': 'text (the default), or json to store a parsed value',
  '--fyi': 'never wake anyone for it',
};

export const GROUPS: Readonly<Record<string, readonly CommandSpec[]>> = {
  'Watch:': [
    {
      usage: 'run',
      summary: 'print what is worth an interruption, until stopped',
      options: { '--focus <word>': 'also track processes whose name holds this word' },
      repeatable: ['focus'],
      json: 'print one JSON object per observation',
      load: () => import('./commands/run.js'),
    },
    {
      usage: 'sensors',
      summary: 'list the sensors, and say why one is not running',
      load: () => import('./commands/sensors.js'),
    },
    {
      usage: 'log',
      summary: 'show each observation and what became of it',
      options: {
        '--all': 'of every agent',
        '--sensor <name>': 'of one sensor',
        '--limit <n>': 'how many (default 50, at most 10000)',
      },
      load: () => import('./commands/log.js'),
    },
    {
      usage: 'build <command...>',
      summary: 'run a build and report how it ended',
      details: 'Example: attend build -- npm test',
      json: false,
      passThrough: true,
      load: () => import('./commands/build.js'),
    },
    {
      usage: 'focus [words...]',
      summary: 'also track processes whose name holds a word',
      options: { '--clear': 'forget the words given before' },
      load: () => import('./commands/focus.js'),
    },
    {
      usage: 'show [topic]',
      summary: 'print the guidance that a line points to',
      load: () => import('./commands/show.js'),
    },
  ],
  'Mail:': [
    {
      usage: 'attention',
      summary: 'print everything new, and mark it read',
      options: {
        ...READING,
        '--subscribe <channel>': 'join a channel, and read no mail',
        '--unsubscribe <channel>': 'leave a channel, and read no mail',
      },
      repeatable: ['subscribe', 'unsubscribe'],
      load: () => import('./commands/attention.js'),
    },
    {
      usage: 'send <text...>',
      summary: 'write to #open, an agent, a project or a channel',
      options: {
        '--to <name|path>': 'an agent, or every agent in a project',
        '--channel <channel>': 'a channel',
        ...LABELS,
      },
      details: 'A path has a / or is a dot. - as the text reads stdin.',
      load: () => import('./commands/send.js'),
    },
    {
      usage: 'reply <text...>',
      summary: 'answer the last message received',
      options: { '--re <id>': 'answer this message', ...LABELS },
      load: () => import('./commands/reply.js'),
    },
    {
      usage: 'inbox [id]',
      summary: 'read past mail, marking nothing',
      options: {
        '--channel <channel>': 'all that was said on a channel',
        '--search <words>': 'messages that hold all of these words',
        '--sent': 'what you sent, and who has read it',
        '--limit <n>': 'how many (default 20, at most 500)',
      },
      load: () => import('./commands/inbox.js'),
    },
    { usage: 'join <channel>', summary: 'subscribe to a channel', load: () => import('./commands/join.js') },
    { usage: 'leave <channel>', summary: 'unsubscribe from a channel', load: () => import('./commands/leave.js') },
    { usage: 'channels', summary: 'list the channels', load: () => import('./commands/channels.js') },
  ],
  'Agents:': [
    {
      usage: 'begin [name]',
      summary: 'take a name, then print everything new',
      options: READING,
      load: () => import('./commands/begin.js'),
    },
    { usage: 'whoami', summary: 'print your name', load: () => import('./commands/whoami.js') },
    { usage: 'peers', summary: 'list the other live agents', load: () => import('./commands/peers.js') },
  ],
  'Set up:': [
    {
      usage: 'config [action]',
      summary: 'show, path, lint, init or trust the configuration',
      options: { '--project': "with init: write the project's file" },
      details: `Actions:
  show   print the settings in force (the default)
  path   print where the files are looked for
  lint   check the files; an unknown key is an error here
  init   write a starting file, unless there is one
  trust  let the project's scripts, modules and commands run, as they are now`,
      load: () => import('./commands/config.js'),
    },
    {
      usage: 'cleanup',
      summary: 'remove old mail, journal lines and agents',
      options: { '--dry-run': 'only count them' },
      load: () => import('./commands/cleanup.js'),
    },
  ],
};

export const EXAMPLES = `
Examples:
  attend run                     watch this repository
  attend build -- npm test       have a build's outcome reported
  attend send --to api "merged"  write to an agent`;
