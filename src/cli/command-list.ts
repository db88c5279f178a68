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
  ],
};

export const EXAMPLES = `
Examples:
  attend run                     watch this repository
  attend build -- npm test       have a build's outcome reported`;
