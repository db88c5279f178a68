import type { CommandSpec } from './command-spec.js';

export const SET_UP: readonly CommandSpec[] = [
  {
    usage: 'init [clients...]',
    summary: "add attend's hooks to your agents' settings",
    choices: ['claude', 'codex', 'gemini', 'opencode', 'copilot', 'cursor', 'agents-md'],
    options: {
      '--project': "use the project's settings instead of your own",
      '--dry-run': 'only say what would change',
      '--remove': 'take out what init added',
    },
    details: `Clients: claude, codex, gemini, opencode, copilot, cursor. The default is those that are found.
For a client with no hooks, agents-md adds a short section to the project's AGENTS.md.`,
    agentless: true,
    load: () => import('../commands/init.js'),
  },
  {
    usage: 'doctor',
    summary: 'check the hooks, the store, the watchers and the link',
    details: 'Each problem comes with its fix, and makes the exit code 1. A warning does not.',
    agentless: true,
    load: () => import('../commands/doctor.js'),
  },
  {
    usage: 'demo',
    summary: 'see what attend says, in a temporary repository',
    json: false,
    agentless: true,
    load: () => import('../commands/demo.js'),
  },
  {
    usage: 'config [action]',
    summary: 'show, path, lint, init or trust the configuration',
    choices: ['show', 'path', 'lint', 'init', 'trust'],
    options: { '--project': "with init: write the project's file" },
    details: `Actions:
  show   print the settings in force (the default)
  path   print where the files are looked for
  lint   check the files; an unknown key is an error here
  init   write a starting file, unless there is one
  trust  let the project's scripts, modules and commands run, as they are now`,
    agentless: true,
    load: () => import('../commands/config.js'),
  },
  {
    usage: 'link [url]',
    summary: 'link this machine to others through a NATS server, or show the link',
    options: {
      '--name <machine>': "this machine's name (default: its host name)",
      '--token-file <file>': "a file with the server's token",
      '--creds <file>': 'a NATS credentials file',
      '--ca <file>': "the certificate that signed the server's",
    },
    details: 'URL is nats://host:4222 or tls://host:4222, or several of one cluster between commas.',
    agentless: true,
    load: () => import('../commands/link.js'),
  },
  {
    usage: 'unlink [machine]',
    summary: "end this machine's link, or remove a machine that is gone for good",
    agentless: true,
    load: () => import('../commands/unlink.js'),
  },
  {
    usage: 'cleanup',
    summary: 'remove old mail, journal lines and agents',
    options: { '--dry-run': 'only count them' },
    agentless: true,
    load: () => import('../commands/cleanup.js'),
  },
  {
    usage: 'completions <shell>',
    summary: 'print the completions for bash, zsh or fish',
    choices: ['bash', 'zsh', 'fish'],
    details: `In ~/.bashrc:                  eval "$(attend completions bash)"
In ~/.zshrc, after compinit:   eval "$(attend completions zsh)"
In ~/.config/fish/config.fish: attend completions fish | source`,
    json: false,
    agentless: true,
    load: () => import('../commands/completions.js'),
  },
  {
    usage: 'names',
    summary: 'the live agents, one a line, for completions',
    hidden: true,
    json: false,
    agentless: true,
    load: () => import('../commands/names.js'),
  },
];
