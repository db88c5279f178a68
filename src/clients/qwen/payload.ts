import type { Host } from '../../host/host.js';
import { type Json, listOf, objectOf, textOf, timeOf } from '../../system/json.js';
import { planDialog, questionDialog } from '../dialogs.js';
import { lastWordsOf } from '../ending.js';
import { commonEvent, type EventKinds, type HookEvent } from '../hook-event.js';
import { isPlainApproved } from '../plain-command.js';
import type { Awaiting } from '../session.js';
import { awaitingCall, fileUse, STOP_COMMAND, type ToolUse } from '../tools.js';
import { endsInReply } from './transcript.js';

// Notification stands in for StopFailure, which runs below another process than the session's.
export const EVENT_KINDS: EventKinds = {
  SessionStart: 'start',
  UserPromptSubmit: 'prompt',
  PreToolUse: 'before',
  PostToolBatch: 'tools',
  PermissionRequest: 'permission',
  Stop: 'stop',
  Notification: 'halt',
  SessionEnd: 'end',
};

export const SHELL_TOOL = 'run_shell_command';
export const MONITOR_TOOL = 'monitor';
export const EDIT_TOOLS = ['edit', 'write_file', 'notebook_edit'];

export function read(host: Host, payload: Json): HookEvent | undefined {
  const event = commonEvent(host, payload, EVENT_KINDS);
  if (!event) return undefined;
  // wake.sh repeats the payload that started it.
  if (host.env.ATTEND_HOOK_EVENT === 'Wake')
    return { ...event, kind: 'prompt', name: 'Wake', cause: undefined, author: 'wake', unheard: true };
  switch (event.kind) {
    case 'start':
      // That context would join the system prompt, where mail has no place, and is gone after a resume.
      return { ...event, unheard: true };
    case 'prompt':
      // It also fires after each batch of tools, with no text, and for what attend has just said at the end of a turn.
      if (!textOf(payload.prompt) && !payload.submitted_prompt) return undefined;
      return { ...event, unheard: event.author === 'machine' };
    case 'permission':
      return { ...event, awaiting: awaitingIn(payload) };
    case 'stop': {
      const waitsForSubagent = listOf(payload.background_tasks).some((task) => objectOf(task).status === 'running');
      return { ...event, ending: { lastWords: lastWordsOf(payload.last_assistant_message) }, waitsForSubagent };
    }
    case 'halt':
      // It follows every turn, also one that only waits for a subagent.
      if (payload.notification_type !== 'idle_prompt' || endsInReply(event.transcript ?? '')) return undefined;
      return { ...event, idleAt: timeOf(payload.timestamp) };
    default: {
      const calls = (payload.tool_name ? [payload] : listOf(payload.tool_calls)).map(objectOf);
      const unheard = calls.some(({ status }) => status === 'cancelled');
      return { ...event, unheard, isWholeBatch: event.kind === 'tools' || undefined, tools: calls.map(toolUse) };
    }
  }
}

/** Qwen Code's own rules for a prefix would also let a redirection or a substitution through. */
export function preapprove({ hook_event_name: event, tool_name: tool, tool_input }: Json): Json | undefined {
  const { command, directory } = objectOf(tool_input);
  if (event !== 'PermissionRequest' || tool !== SHELL_TOOL || directory) return undefined;
  const approval = { hookSpecificOutput: { hookEventName: event, decision: { behavior: 'allow' } } };
  return isPlainApproved(textOf(command) ?? '') ? approval : undefined;
}

function awaitingIn(payload: Json): Awaiting | undefined {
  const { tool_name: tool, tool_input: input } = payload;
  if (tool === 'ask_user_question') return questionDialog(tool, input);
  return tool === 'exit_plan_mode' ? planDialog(tool, objectOf(input).plan) : awaitingCall(payload, SHELL_TOOL);
}

function toolUse({ tool_name: name, tool_input, tool_response, status = 'success' }: Json): ToolUse {
  const input = objectOf(tool_input);
  const response = objectOf(tool_response);
  if (response.execution_status === 'not_started') return { kind: 'other' };
  if (name === SHELL_TOOL || name === MONITOR_TOOL) {
    const outcome = input.is_background || name === MONITOR_TOOL ? { background: true } : { code: exitCode(response) };
    return { kind: 'command', command: textOf(input.command) ?? '', folder: textOf(input.directory), ...outcome };
  }
  if (status !== 'success') return { kind: 'other' };
  if (name === 'task_stop') return STOP_COMMAND;
  if (name === 'read_file') return fileUse('read', input.file_path);
  const edits = EDIT_TOOLS.includes(textOf(name) ?? '');
  return edits ? fileUse('edit', input.file_path ?? input.notebook_path) : { kind: 'other', name: textOf(name) };
}

const EXIT_CODE = /^Exit Code: (\d+)\nSignal: .*\nProcess Group PGID/gm;

/** The code follows the output, which may hold the same words. */
function exitCode({ response_parts }: Json): number | undefined {
  const { output, error } = objectOf(objectOf(objectOf(listOf(response_parts)[0]).functionResponse).response);
  const [, code] = [...(textOf(output) ?? textOf(error) ?? '').slice(-2000).matchAll(EXIT_CODE)].at(-1) ?? [];
  return code ? Number(code) : undefined;
}
