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
  {
    usage: 'doing [text...]',
    summary: 'say in one line what you work on, for peers and top',
    options: { '--clear': 'remove the line' },
    details: 'At most 200 characters. It lasts until the session ends. With no text, prints the line.',
    load: () => import('../commands/doing.js'),
  },
  {
    usage: 'top',
    summary: 'watch every agent, live, and answer them',
    details: 'The keys are on the screen; q quits. When piped, it prints one frame.',
    json: 'print one frame as JSON',
    agentless: true,
    load: () => import('../commands/top.js'),
  },
  {
    usage: 'recap',
    summary: "show each agent's commits, builds and mail, and all that is outstanding",
    options: { '--since <time>': 'how far back, such as 45m or 1d (default 2h)' },
    agentless: true,
    load: () => import('../commands/recap.js'),
  },
  {
    usage: 'overlap [file]',
    summary: 'list the files that two worktrees, or one and the trunk, have both changed',
    options: { '--check': 'exit 3 if any worktree conflicts with another or with the trunk' },
    details: `An agent sees its own overlaps. A person sees all of the project, and so does --check whoever runs it.
With a file, shows both sides of each conflicting hunk in it.
For a pre-push hook: exec attend overlap --check`,
    load: () => import('../commands/overlap.js'),
  },
  {
    usage: 'status',
    summary: 'show your session, context, unread mail and watcher',
    load: () => import('../commands/status.js'),
  },
  {
    usage: 'statusline',
    summary: "print one short line for Claude Code's status line",
    details: `Reads Claude Code's JSON on stdin. In ~/.claude/settings.json:
  "statusLine": { "type": "command", "command": "attend statusline", "refreshInterval": 5 }`,
    load: () => import('../commands/statusline.js'),
  },
  {
    usage: 'mute [duration]',
    summary: "hold an agent's events, mail and wakes for a time",
    options: { '--for <time>': 'the same as the duration' },
    details: `The default is 30m, and the limit 7d. What is still true arrives when it ends, and senders are told.
From your own terminal: attend mute 2h --agent NAME
To run a session without attend, start its client with ATTEND_OFF=1.`,
    load: () => import('../commands/mute.js'),
  },
  { usage: 'unmute', summary: 'end a mute now', load: () => import('../commands/unmute.js') },
  {
    usage: 'keepwarm [action] [duration]',
    summary: "keep an idle Claude Code session's prompt cache alive",
    choices: ['on', 'off', 'status'],
    options: { '--for <time>': 'the same as the duration' },
    details: `Actions: on [6h|90m|2h30m] (default 6h), off, status (the default).
While on, a session of 50k tokens or more is woken after 50 idle minutes. Each wake costs one short turn.`,
    load: () => import('../commands/keepwarm.js'),
  },
];
