import type { Host } from '../../host/host.js';
import { countOf, type Json, listOf, objectOf, textOf } from '../../system/json.js';
import { planDialog, questionDialog } from '../dialogs.js';
import { lastWordsOf } from '../ending.js';
import { commonEvent, type EventKinds, type HookEvent, WAKE_TEXT } from '../hook-event.js';
import type { Awaiting } from '../session.js';
import { awaitingCall, fileUse, STOP_COMMAND, type ToolUse } from '../tools.js';
import { ranToEnd } from './transcript.js';

export const EVENT_KINDS: EventKinds = {
  SessionStart: 'start',
  UserPromptSubmit: 'prompt',
  PreToolUse: 'before',
  PostToolBatch: 'tools',
  PostToolUse: 'tools',
  PermissionRequest: 'permission',
  Notification: 'permission',
  Stop: 'stop',
  StopFailure: 'halt',
  SessionEnd: 'end',
};

export const EDIT_TOOLS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit'];

export function read(host: Host, payload: Json): HookEvent | undefined {
  // Cursor and Copilot CLI also run the hooks in Claude Code's settings, with payloads of their own.
  if (payload.conversation_id || payload.sessionId || host.env.COPILOT_CLI) return undefined;
  const event = commonEvent(host, payload, EVENT_KINDS);
  if (!event || (event.name === 'Notification' && payload.notification_type !== 'permission_prompt')) return undefined;
  if (event.kind === 'stop' || event.kind === 'halt') {
    const failure = event.kind === 'stop' ? undefined : payload.error === 'rate_limit' ? 'limit' : 'error';
    const modelWindow = countOf(objectOf(payload.context_window).context_window_size);
    const ending = { failure, lastWords: lastWordsOf(payload.last_assistant_message) } as const;
    const waitsForSubagent = !failure && listOf(payload.background_tasks).map(objectOf).some(isRunningSubagent);
    return { ...event, modelWindow, ending, waitsForSubagent };
  }
  if (event.kind === 'permission') return { ...event, awaiting: awaitingIn(payload) };
  return {
    ...event,
    author: notifierOf(textOf(payload.prompt) ?? '') ?? event.author,
    modelWindow: countOf(objectOf(payload.context_window).context_window_size),
    isWholeBatch: event.name === 'PostToolBatch' || undefined,
    tools: (payload.tool_name ? [payload] : listOf(payload.tool_calls)).map((call) => toolUse(objectOf(call))),
  };
}

const isRunningSubagent = ({ type, status }: Json): boolean => type === 'subagent' && status === 'running';

function awaitingIn(payload: Json): Awaiting | undefined {
  const { tool_name: tool, tool_input: input } = payload;
  if (tool === 'AskUserQuestion') return questionDialog(tool, input);
  return tool === 'ExitPlanMode' ? planDialog(tool, objectOf(input).plan) : awaitingCall(payload, 'Bash');
}

const LIMIT_HAS_RESET = 'Your claude.ai usage limit has reset.';

/** Background tasks end with a notification too, and one prompt may hold several. */
function notifierOf(prompt: string): HookEvent['author'] {
  if (prompt.startsWith(LIMIT_HAS_RESET)) return 'machine';
  const [before, first = '', ...more] = prompt.split('<task-notification>');
  if (before !== '' || !first) return undefined;
  const [said = '', after] = first.split('</system-reminder>');
  return more.length === 0 && said.trimEnd().endsWith(WAKE_TEXT) && !after?.trim() ? 'wake' : 'machine';
}

function toolUse(call: Json): ToolUse {
  const { tool_name: name, tool_input, tool_response } = call;
  const input = objectOf(tool_input);
  const response = textOf(tool_response) ?? '';
  if (name === 'Bash' && REFUSED_BY_HOOK.test(response)) return { kind: 'other' };
  if (name === 'Bash') return { kind: 'command', command: textOf(input.command) ?? '', ...outcomeOf(call) };
  if (response.startsWith('<tool_use_error>') || REFUSED.test(response)) return { kind: 'other' };
  if (name === 'Monitor') return { kind: 'command', command: textOf(input.command) ?? '', background: true };
  if (name === 'TaskStop' || name === 'KillShell') return STOP_COMMAND;
  if (name === 'Read') return fileUse('read', input.file_path);
  const edits = EDIT_TOOLS.includes(textOf(name) ?? '');
  return edits ? fileUse('edit', input.file_path ?? input.notebook_path) : { kind: 'other', name: textOf(name) };
}

const REFUSED_BY_HOOK = /^(PreToolUse:Bash hook |\[attend\] refused once)/;
const REFUSED =
  /^(The user doesn't want|Permission (to|for) |Claude requested permissions|PreToolUse:\w+ hook |\[attend[ \]])/;

/** A refusal may be worded in any way, so a text with no code in it proves nothing. PostToolUse has the result itself. */
function outcomeOf(call: Json): { code?: number; callId?: string; background?: true } {
  const { tool_input, tool_response, tool_use_id, hook_event_name } = call;
  if (objectOf(tool_input).run_in_background) return { background: true };
  const [, code] = /^Exit code (\d+)/.exec(textOf(tool_response) ?? '') ?? [];
  if (code) return { code: Number(code) };
  if (hook_event_name !== 'PostToolUse') return { callId: textOf(tool_use_id) };
  return ranToEnd(objectOf(tool_response)) ? { code: 0 } : {};
}
