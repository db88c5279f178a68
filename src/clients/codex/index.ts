import { HOUR } from '../../../streams/sensor.js';
import type { Host } from '../../host/host.js';
import { type Json, objectOf, textOf } from '../../system/json.js';
import type { Client } from '../client.js';
import { lastWordsOf } from '../ending.js';
import { subcommandOf } from '../headless.js';
import { commonAnswer, commonEvent, type EventKinds, type HookEvent, WAKE_TEXT } from '../hook-event.js';
import { variablesOf } from '../session.js';
import { awaitingCall, mayPost, patchedFiles, type ToolUse } from '../tools.js';
import { serverProgram } from './program.js';
import { setup } from './settings.js';
import { outdatesUsage, reviewsItself, status } from './status.js';
import { codexFolder, compactionPoints, outcomeOf, usage, usageWindows } from './transcript.js';

const EVENT_KINDS: EventKinds = {
  SessionStart: 'start',
  UserPromptSubmit: 'prompt',
  PreToolUse: 'before',
  PostToolUse: 'tools',
  PermissionRequest: 'permission',
  Stop: 'stop',
  Interrupt: 'halt',
  SessionEnd: 'end',
};

export function read(host: Host, payload: Json): HookEvent | undefined {
  const event = commonEvent(host, payload, EVENT_KINDS);
  if (event?.kind === 'permission') {
    if (event.transcript && reviewsItself(event.transcript)) return undefined;
    return { ...event, awaiting: awaitingCall(payload, 'Bash') };
  }
  if (event?.kind === 'stop') return { ...event, ending: { lastWords: lastWordsOf(payload.last_assistant_message) } };
  return event && { ...event, tools: toolUses(payload) };
}

function toolUses({ tool_name: name, tool_input }: Json): ToolUse[] {
  const command = textOf(objectOf(tool_input).command) ?? '';
  if (name === 'apply_patch') return patchedFiles(command);
  // The payload has no exit code.
  if (name === 'Bash') return [{ kind: 'command', command }];
  const other = { kind: 'other', name: textOf(name) } as const;
  return mayPost(other) ? [other] : [];
}

const TAKES_VALUE =
  /^(-[cmpsaCi]|--(config|model|profile|sandbox|ask-for-approval|cd|image|enable|disable|add-dir|local-provider))$/;

/** `codex exec` runs the hooks itself, with no daemon. */
export const isHeadless = (words: readonly string[]): boolean =>
  ['exec', 'e', 'review'].includes(subcommandOf(words, TAKES_VALUE) ?? '');

export const codex: Client = {
  name: 'codex',
  title: 'Codex CLI',
  setup,
  eventKinds: EVENT_KINDS,
  processNames: ['codex'],
  variables: ['CODEX_HOME', 'CODEX_SESSION_ID'],
  readsInHooks: ['CODEX_THREAD_ID'],
  sandboxVariables: ['CODEX_SANDBOX', 'CODEX_SANDBOX_NETWORK_DISABLED'],
  read,
  answer: commonAnswer,
  marks({ env: { CODEX_SESSION_ID: sessionId, CODEX_THREAD_ID: thread } }) {
    return sessionId ? { sessionId, isSubagent: !!thread && thread !== sessionId } : undefined;
  },
  backgroundsSilently: true,
  outcomeOf,
  isHeadless: (host, pid) => isHeadless(host.processes.commandLineOf(pid)),
  isDaemon: (host, pid) => host.processes.commandLineOf(pid).includes('app-server'),
  idleLimit: 12 * HOUR,
  status,
  outdatesUsage,
  accessFix(host, folder) {
    if (!host.env.CODEX_SESSION_ID) return undefined;
    // No rule lets a lock out of the sandbox, since its command would go with it.
    const alone = host.args[0] === 'lock' ? '' : 'run attend on its own, with no pipe or substitution, or ';
    return `${alone}have the user run attend init codex and restart it: its sandbox needs ${folder} in writable_roots`;
  },
  commandMark: ({ sessionId }) => `CODEX_SESSION_ID=${sessionId}`,
  waking: {
    command: ({ sessionId }) => ['codex', 'queue', '--thread', sessionId, '--message', WAKE_TEXT],
    program: serverProgram,
  },
  usage,
  usageWindows,
  accountOf: (session, host) => codexFolder(host, variablesOf(host, session)),
  compactionPoints,
};
