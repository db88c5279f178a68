import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { clientTemplate } from '../../host/installation.js';
import { statOf } from '../../system/files.js';
import { commandHook, type Finding, type Installed, type Setup } from '../setup.js';
import { EDIT_TOOLS, MONITOR_TOOL, SHELL_TOOL } from './payload.js';
import { qwenFolder } from './transcript.js';

const EVENTS = 'SessionStart UserPromptSubmit PostToolBatch Stop SessionEnd PermissionRequest'.split(' ');

const WAKE_SCRIPT = 'attend-wake.sh';
// A timeout of 1000 or more counts as milliseconds. This is a week.
const WAITER = { async: true, timeout: 604_800_000 };

/**
 * Each return to the prompt starts a waiter, and the newest dismisses the others. A new session gets none, since mail
 * that waited for it would cost a turn before the user's first prompt.
 */
function waiterHooks(hook: string): ReturnType<typeof commandHook>[] {
  const command = `sh "\${QWEN_HOME:-$HOME/.qwen}/${WAKE_SCRIPT}" ${hook}`;
  return [
    commandHook('SessionStart', command, 'clear', WAITER),
    commandHook('Notification', command, 'idle_prompt', WAITER),
  ];
}

export const setup: Setup = {
  folder: (host) => qwenFolder(host, host.env),
  projectFolder: '.qwen',
  versions: { oldest: '0.24.4', package: '@qwen-code/qwen-code' },
  file: 'settings.json',
  allowsComments: true,
  hooks: ({ hook, guard }) => [
    ...EVENTS.map((event) => commandHook(event, hook)),
    commandHook('Notification', hook, 'idle_prompt'),
    ...waiterHooks(hook),
    commandHook('PreToolUse', guard, `^(${[...EDIT_TOOLS, SHELL_TOOL, MONITOR_TOOL].join('|')})$`),
  ],
  ownFiles: [
    {
      file: WAKE_SCRIPT,
      what: 'wakes',
      userOnly: true,
      text: (_commands, _approved, host) => readFileSync(clientTemplate(host, 'qwen', 'wake.sh'), 'utf8'),
    },
  ],
  hookShell: () => 'bash',
  transcripts: 'projects/*/chats/*.jsonl',
  checks,
};

function checks({ host, folder, worktree, setting }: Installed): Finding[] {
  const layers = [join(folder, 'settings.json'), join(worktree, '.qwen/settings.json')];
  if (setting(layers, 'disableAllHooks') === true)
    return [{ status: 'problem', detail: 'all hooks are off', fix: 'remove disableAllHooks from its settings' }];
  const found: Finding[] = [];
  const notWoken = (cause: string, fix: string): void => {
    found.push({ status: 'warning', detail: `idle sessions are not woken, since ${cause}`, fix });
  };
  // A project's settings can only tighten these two.
  const agents = (key: string): unknown[] => layers.map((file) => setting([file], 'agents', key));
  if (agents('crossSessionMessaging').includes(false))
    notWoken('its messaging is off', 'remove agents.crossSessionMessaging from its settings');
  else if (agents('crossSessionInbound').some((policy) => policy === 'hold' || policy === 'refuse'))
    notWoken('it holds or refuses messages', 'remove agents.crossSessionInbound from its settings');
  else if (!statOf(join(folder, WAKE_SCRIPT))) notWoken(`${WAKE_SCRIPT} is missing`, 'attend init qwen');
  const sandbox = host.env.QWEN_SANDBOX || setting(layers, 'tools', 'sandbox');
  if (sandbox && !['0', 'false'].includes(`${sandbox}`.toLowerCase())) {
    const detail = 'all of it runs in a sandbox, where its hooks need attend and its state folder';
    const fix = 'turn off tools.sandbox and QWEN_SANDBOX, or share those as docs/sandboxes.md shows';
    found.push({ status: 'warning', detail, fix });
  }
  return found;
}
