import { type Json, listOf, objectOf, textOf } from '../../system/json.js';
import { type Answer, fileUse, type HookEvent, type Moment, momentOf, required, type ToolUse } from '../hook-event.js';

export const MOMENTS: Readonly<Record<string, Moment>> = {
  sessionStart: 'start',
  postToolUse: 'tools',
  stop: 'stop',
  sessionEnd: 'end',
};

export function read(payload: Json): HookEvent | undefined {
  const name = required(payload, 'hook_event_name');
  const interrupted = name === 'stop' && ['aborted', 'error'].includes(textOf(payload.status) ?? '');
  const moment = interrupted ? 'halt' : momentOf(name, MOMENTS);
  return (
    moment && {
      moment,
      name,
      sessionId: required(payload, 'conversation_id'),
      cwd: textOf(listOf(payload.workspace_roots)[0]) ?? process.cwd(),
      tools: [toolUse(payload)],
    }
  );
}

function toolUse({ tool_name: name, tool_input }: Json): ToolUse {
  const { command, file_path: path } = objectOf(tool_input);
  if (name === 'Shell') return { kind: 'command', command: textOf(command) ?? '' };
  if (name === 'Read') return fileUse('read', path);
  return name === 'Write' || name === 'Delete' ? fileUse('edit', path) : { kind: 'other' };
}

export function answer({ context }: Answer, event?: HookEvent): Json {
  if (!context) return {};
  return event?.moment === 'stop' ? { followup_message: context } : { additional_context: context };
}
