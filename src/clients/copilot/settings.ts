import { join } from 'node:path';
import { statOf } from '../../system/files.js';
import { WAKE_TEXT } from '../hook-event.js';
import { type Finding, type HookCommands, type Installed, OWN_MARK, type Setup, TIMEOUT_SECONDS } from '../setup.js';
import { EDIT_TOOLS } from './payload.js';
import { copilotFolder } from './transcript.js';

/** Copilot runs this beside each session, and only with `--experimental`. */
const extension = (waiter: string): string => `// ${OWN_MARK}
// It wakes an idle session when attend rings. The news itself comes through the hooks.
import { spawn } from 'node:child_process';
import { joinSession } from '@github/copilot-sdk/extension';

const session = await joinSession({});
let waiter;

function wait() {
  if (waiter) return;
  const env = { ...process.env, ATTEND_HOOK_EVENT: 'agentStop', ATTEND_CLIENT_PID: String(process.ppid) };
  waiter = spawn('/bin/sh', ['-c', ${JSON.stringify(waiter)}], { env, stdio: ['pipe', 'ignore', 'ignore'] });
  waiter.on('error', () => {});
  waiter.stdin.on('error', () => {}).end(JSON.stringify({ sessionId: session.sessionId, cwd: process.cwd() }));
  waiter.on('close', (code) => {
    waiter = undefined;
    if (code !== 2) return;
    session.send({ prompt: ${JSON.stringify(WAKE_TEXT)} }).catch(() => {});
    wait();
  });
}

session.on('session.idle', wait);
process.on('exit', () => waiter?.kill());
process.on('SIGTERM', () => process.exit());
wait();
`;

const EXTENSION = 'extensions/attend/extension.mjs';
const EVENTS = 'sessionStart userPromptSubmitted postToolUse postToolUseFailure preCompact agentStop sessionEnd';

/** Each command ends in `|| true`, without which a failure before a tool would deny the tool. */
function hooksFile({ hook, guard, approver }: HookCommands): string {
  const entry = (event: string, command: string, matcher?: string): [string, object[]] => [
    event,
    [{ type: 'command', matcher, bash: `ATTEND_HOOK_EVENT=${event} ${command}`, timeoutSec: TIMEOUT_SECONDS }],
  ];
  const hooks = Object.fromEntries([
    ...EVENTS.split(' ').map((event) => entry(event, hook)),
    entry('notification', hook, 'permission_prompt'),
    entry('preToolUse', guard, [...EDIT_TOOLS, 'bash'].join('|')),
    entry('permissionRequest', approver, 'bash'),
  ]);
  return `${JSON.stringify({ version: 1, hooks }, null, 2)}\n`;
}

export const setup: Setup = {
  folder: copilotFolder,
  projectFolder: '.github',
  // It unpacks itself at its first start, and leaves what it has unpacked behind if it is stopped.
  versions: { oldest: '1.0.102', timeToTell: 10_000 },
  ownFiles: [
    { file: 'hooks/attend.json', what: 'hooks', text: hooksFile },
    { file: EXTENSION, what: 'wakes, with --experimental', userOnly: true, text: ({ waiter }) => extension(waiter) },
  ],
  hookShell: () => 'bash',
  transcripts: 'session-state/*/events.jsonl',
  checks,
};

function checks({ folder, worktree, setting }: Installed): Finding[] {
  const users = ['config.json', 'settings.json'].map((file) => join(folder, file));
  const projects = ['settings.json', 'settings.local.json'].map((file) => join(worktree, '.github/copilot', file));
  if (setting([...users, ...projects], 'disableAllHooks') === true)
    return [{ status: 'problem', detail: 'all hooks are off', fix: 'remove disableAllHooks from its settings' }];
  if (setting(users, 'experimental') !== true)
    return [{ status: 'ok', detail: 'idle sessions are not woken, since its --experimental is off' }];
  return statOf(join(folder, EXTENSION))
    ? [{ status: 'ok', detail: 'idle sessions are woken through its extension' }]
    : [{ status: 'warning', detail: 'idle sessions are not woken without the extension', fix: 'attend init copilot' }];
}
