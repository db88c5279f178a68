import { join } from 'node:path';
import { statePath, withTilde } from '../../host/paths.js';
import { commandHook, coversStore, type Finding, type Installed, type Setup } from '../setup.js';
import { EDIT_TOOLS } from './payload.js';
import { claudeFolder } from './registry.js';

const EVENTS =
  'SessionStart UserPromptSubmit PostToolBatch Stop StopFailure Notification SessionEnd PermissionRequest'.split(' ');

// A cancelled wake and Esc fire no Stop, so the prompt arms the waiter too.
const WAITER_EVENTS = ['SessionStart', 'UserPromptSubmit', 'Stop'];

// By default a waiter is killed after ten minutes, and its wake is labelled a blocking error.
const WAITER = { asyncRewake: true, timeout: 604_800, rewakeMessage: 'From', rewakeSummary: 'attend' };

export const setup: Setup = {
  folder: claudeFolder,
  projectFolder: '.claude',
  file: 'settings.json',
  hooks: ({ hook, guard, waiter }) => [
    ...EVENTS.map((event) => commandHook(event, hook, event === 'Notification' ? 'permission_prompt' : undefined)),
    ...WAITER_EVENTS.map((event) => commandHook(event, waiter, undefined, WAITER)),
    commandHook('PreToolUse', guard, EDIT_TOOLS.join('|')),
    commandHook('PreToolUse', guard, 'Bash|Monitor'),
  ],
  permissions: (approved) => approved.map((command) => `Bash(attend ${command}:*)`),
  writableFolders: ['sandbox', 'filesystem', 'allowWrite'],
  versions: {
    oldest: '2.1.250',
    lacks: 'may warn of an unknown hook as it starts, get no mail in the middle of a turn, and not be woken',
    // Its answer may keep init from breaking it.
    timeToTell: 10_000,
    breaks: { upTo: '2.1.100', how: "skips a whole settings file that has attend's hooks, permissions.deny included" },
  },
  transcripts: 'projects/*/*',
  plugin: (where) => turnedOnIn(where, 'enabledPlugins', 'attend@attend'),
  checks,
};

type Where = Omit<Installed, 'files'>;

const layersOf = ({ folder, worktree }: Where): string[] => [
  join(folder, 'settings.json'),
  join(worktree, '.claude/settings.json'),
  join(worktree, '.claude/settings.local.json'),
];

/** The file that has the last word on a switch, if it turns it on. */
function turnedOnIn(where: Where, ...keys: string[]): string | undefined {
  const decider = layersOf(where).findLast((file) => where.setting([file], ...keys) !== undefined);
  return decider && where.setting([decider], ...keys) === true ? decider : undefined;
}

function checks(installed: Installed): Finding[] {
  const decider = turnedOnIn(installed, 'disableAllHooks');
  if (!decider) return checkSandbox(installed);
  const fix = `remove disableAllHooks from ${withTilde(installed.host, decider)}`;
  return [{ status: 'problem', detail: 'all hooks are off', fix }];
}

/** The last layer decides whether the sandbox is on, and the lists of all of them add up. */
function checkSandbox(installed: Installed): Finding[] {
  const { host, folder, worktree, files, setting } = installed;
  const layers = layersOf(installed);
  if (setting(layers, 'sandbox', 'enabled') !== true) return [];
  const state = withTilde(host, statePath(host));
  const listing = (list: string): string | undefined =>
    layers.find((file) =>
      coversStore(host, setting([file], 'sandbox', 'filesystem', list), file === layers[0] ? folder : worktree),
    );
  const detail = `its sandbox cannot write ${state}, so the agent gets mail but cannot send any`;
  const denier = listing('denyWrite');
  if (denier) {
    return [{ status: 'problem', detail, fix: `narrow sandbox.filesystem.denyWrite in ${withTilde(host, denier)}` }];
  }
  if (listing('allowWrite')) return [{ status: 'ok', detail: `its sandbox may write ${state}` }];
  const isUsers = files.some(({ path }) => path === layers[0]);
  return [{ status: 'problem', detail, fix: `attend init claude${isUsers ? '' : ' --project'}` }];
}
