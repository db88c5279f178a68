import { type CommandSpec, READING } from './command-spec.js';

const LABELS = {
  '--type <type>': 'a label for the message (default message)',
  '--content-type <type>': 'text (the default), or json to store a parsed value',
  '--fyi': 'never wake anyone for it',
};

export const MAIL: readonly CommandSpec[] = [
  {
    usage: 'attention',
    summary: 'print everything new, and mark it read',
    options: {
      ...READING,
      '--subscribe <channel>': 'join a channel, and read no mail',
      '--unsubscribe <channel>': 'leave a channel, and read no mail',
    },
    repeatable: ['subscribe', 'unsubscribe'],
    load: () => import('../commands/attention.js'),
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
    load: () => import('../commands/send.js'),
  },
  {
    usage: 'reply <text...>',
    summary: 'answer the last message received',
    options: { '--re <id>': 'answer this message', ...LABELS },
    load: () => import('../commands/reply.js'),
  },
  {
    usage: 'ask <text...>',
    summary: 'put a question to an agent, and wait for its answer',
    options: {
      '--to <name>': 'the agent',
      '--wait <time>': 'block until the answer, at most this long (such as 2m)',
      '--content-type <type>': LABELS['--content-type <type>'],
    },
    details:
      'A wait ends with exit code 3 at its time, or once the agent ends, needs permission, cannot be woken or waits on you.',
    load: () => import('../commands/ask.js'),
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
    load: () => import('../commands/inbox.js'),
  },
  { usage: 'join <channel>', summary: 'subscribe to a channel', load: () => import('../commands/join.js') },
  { usage: 'leave <channel>', summary: 'unsubscribe from a channel', load: () => import('../commands/leave.js') },
  { usage: 'channels', summary: 'list the channels', load: () => import('../commands/channels.js') },
];
