import type { CommandSpec } from './command-spec.js';

export const WATCH: readonly CommandSpec[] = [
  {
    usage: 'run',
    summary: 'print what is worth an interruption, until stopped',
    options: { '--focus <word>': 'also track processes whose name holds this word' },
    repeatable: ['focus'],
    json: 'print one JSON object per observation',
    load: () => import('../commands/run.js'),
  },
  {
    usage: 'sensors [action] [name]',
    summary: 'list the sensors and say why one is not running, or test one',
    choices: ['list', 'test'],
    details: `Actions:
  list       what is configured, and for whom it is running (the default)
  test NAME  run one sensor now, and show what would become of each line; nobody is told`,
    load: () => import('../commands/sensors.js'),
  },
  {
    usage: 'log',
    summary: 'show each observation and what became of it',
    options: {
      '--all': 'of every agent',
      '--sensor <name>': 'of one sensor',
      '--limit <n>': 'how many (default 50, at most 10000)',
    },
    load: () => import('../commands/log.js'),
  },
  {
    usage: 'build <command...>',
    summary: 'run a build and report how it ended',
    details: 'Example: attend build -- npm test',
    json: false,
    passThrough: true,
    load: () => import('../commands/build.js'),
  },
  {
    usage: 'focus [words...]',
    summary: 'also track processes whose name holds a word',
    options: { '--clear': 'forget the words given before' },
    load: () => import('../commands/focus.js'),
  },
  {
    usage: 'show [topic]',
    summary: 'print the guidance that a line points to',
    choices: ['build-complete', 'context-pressure', 'coordination', 'messaging'],
    load: () => import('../commands/show.js'),
  },
  {
    usage: 'hook [client]',
    summary: "answer a client's hook, with its payload on stdin",
    choices: ['claude', 'codex', 'gemini', 'opencode', 'copilot', 'cursor', 'generic'],
    options: { '--wait': 'stay behind, and wake the idle session when there is news' },
    details: `attend init writes the hooks that call this. It exits 0 whatever fails.
For your own agent loop, the client is generic. It reads {"event", "session_id", "cwd", "tools"?}, where the event is
start, prompt, tools, stop or end, and prints {"context"} or nothing. --wait exits 2 when a wake is due.`,
    json: false,
    agentless: true,
    load: () => import('../commands/hook.js'),
  },
  {
    usage: 'launcher',
    summary: "write the launcher, for Claude Code's plugin",
    hidden: true,
    json: false,
    agentless: true,
    load: () => import('../commands/launcher.js'),
  },
  {
    usage: 'watcher <project>',
    summary: 'the watcher that hooks launch',
    hidden: true,
    json: false,
    agentless: true,
    load: () => import('../commands/watcher.js'),
  },
  {
    usage: 'relay',
    summary: 'the relay that a linked machine runs',
    hidden: true,
    json: false,
    agentless: true,
    load: () => import('../commands/relay.js'),
  },
  {
    usage: 'module <plan>',
    summary: "the process in which a user's module runs",
    hidden: true,
    json: false,
    load: () => import('../commands/module.js'),
  },
];
