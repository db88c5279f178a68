import { resolve } from 'node:path';
import type { GenericHookInput } from '../../library/generic-hook.js';
import { type Json, numberOf, objectOf, textOf } from '../../system/json.js';
import { isAlive, stampOf } from '../../system/processes/process-identity.js';
import { type HookEvent, type Moment, momentOf, required, type ToolUse } from '../hook-event.js';

export const MOMENTS: Readonly<Record<GenericHookInput['event'], Moment>> = {
  start: 'start',
  prompt: 'prompt',
  tools: 'tools',
  stop: 'stop',
  end: 'end',
};

/** The caller is somebody's own code, so a mistake is named rather than passed over. */
export function read(payload: Json): HookEvent {
  const name = required(payload, 'event');
  const moment = momentOf(name, MOMENTS);
  if (!moment) throw new Error(`unknown event ${JSON.stringify(name)}: expected ${Object.keys(MOMENTS).join(', ')}`);
  const tools = payload.tools ?? [];
  if (!Array.isArray(tools)) throw new Error('tools must be a list');
  return {
    moment,
    name,
    sessionId: required(payload, 'session_id'),
    cwd: resolve(required(payload, 'cwd')),
    client: clientOf(payload.pid ?? undefined),
    tools: tools.map((tool) => toolUse(objectOf(tool))),
  };
}

function clientOf(pid: unknown): string | undefined {
  if (pid === undefined) return undefined;
  const stamp = typeof pid === 'number' && Number.isInteger(pid) ? stampOf(pid) : undefined;
  if (!stamp || isAlive(stamp) === false) throw new Error('pid must be the number of a running process');
  return stamp;
}

function toolUse(tool: Json): ToolUse {
  const { kind } = tool;
  function text(key: string): string {
    const value = textOf(tool[key]);
    if (!value) throw new Error(`a tool of kind ${kind} needs a ${key}`);
    return value;
  }
  if (kind === 'read' || kind === 'edit') return { kind, path: text('path') };
  return kind === 'command' ? { kind, command: text('command'), code: numberOf(tool.exit_code) } : { kind: 'other' };
}
