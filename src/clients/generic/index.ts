import { isAbsolute, resolve } from 'node:path';
import type { Host } from '../../host/host.js';
import { isAlive, stampOf } from '../../host/stamps.js';
import { type Json, numberOf, objectOf, textOf } from '../../system/json.js';
import type { Client } from '../client.js';
import { questionDialog } from '../dialogs.js';
import { fromSeconds, lastWordsOf } from '../ending.js';
import { type HookEvent, required } from '../hook-event.js';
import type { Awaiting } from '../session.js';
import { awaitingOf, type ToolUse } from '../tools.js';
import type { GenericHookInput, GenericHookOutput, GenericHookRefusal } from './protocol.js';

const EVENTS: readonly GenericHookInput['event'][] = [
  'start',
  'prompt',
  'before',
  'tools',
  'permission',
  'stop',
  'end',
];

/** The caller is somebody's own code, so a mistake is named rather than passed over. */
function read(host: Host, payload: Json): HookEvent {
  const name = required(payload, 'event');
  const kind = EVENTS.find((event) => event === name);
  if (!kind) throw new Error(`unknown event ${JSON.stringify(name)}: expected ${EVENTS.join(', ')}`);
  const tools = payload.tools ?? [];
  if (!Array.isArray(tools)) throw new Error('tools must be a list');
  const uses = tools.map((tool) => toolUse(objectOf(tool)));
  return {
    kind,
    ...(kind === 'permission' && { awaiting: awaitingIn(payload, uses[0]) }),
    ...(kind === 'stop' && endOfTurn(payload)),
    name,
    sessionId: required(payload, 'session_id'),
    cwd: absolute(host, required(payload, 'cwd')),
    clientProcess: clientProcessOf(host, payload.pid ?? undefined),
    tools: uses,
  };
}

function awaitingIn(payload: Json, use: ToolUse | undefined): Awaiting | undefined {
  if (textOf(payload.question)) return questionDialog('question', payload);
  return awaitingOf(use?.kind ?? 'other', use?.kind === 'command' && use.command);
}

function endOfTurn({ last_message, cut_off, resets_at }: Json): Partial<HookEvent> {
  if (typeof (last_message ?? '') !== 'string') throw new Error('last_message must be a text');
  const lastWords = lastWordsOf(last_message);
  const resetsAt = fromSeconds(resets_at);
  if (resets_at && !resetsAt) throw new Error('resets_at must be a number of seconds since 1970');
  if (!cut_off) return { ending: { lastWords } };
  if (cut_off === 'user') return { kind: 'halt' };
  if (cut_off === 'error') return { kind: 'halt', ending: { failure: cut_off, lastWords } };
  if (cut_off === 'limit') return { kind: 'halt', ending: { failure: cut_off, lastWords, resetsAt } };
  throw new Error(`unknown cut_off ${JSON.stringify(cut_off)}: expected limit, error, user`);
}

// The hook's own folder may have been removed, so it is asked for only where it is needed.
const absolute = (host: Host, path: string): string => (isAbsolute(path) ? resolve(path) : resolve(host.cwd(), path));

function clientProcessOf(host: Host, pid: unknown): string | undefined {
  if (pid === undefined) return undefined;
  const stamp = typeof pid === 'number' && Number.isInteger(pid) ? stampOf(host, pid) : undefined;
  if (!stamp || isAlive(host, stamp) === false) throw new Error('pid must be the number of a running process');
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

/** Any agent loop that speaks attend's own protocol. */
export const generic: Client = {
  name: 'generic',
  title: 'Generic client',
  eventKinds: Object.fromEntries(EVENTS.map((event) => [event, event])),
  processNames: [],
  variables: ['ATTEND_SESSION_ID'],
  read,
  answer: ({ context, refusal }) =>
    refusal ? ({ refusal } satisfies GenericHookRefusal) : context ? ({ context } satisfies GenericHookOutput) : {},
  warnsOnStderr: true,
  marks: ({ env }) => (env.ATTEND_SESSION_ID ? { sessionId: env.ATTEND_SESSION_ID } : undefined),
  commandMark: ({ sessionId }) => `ATTEND_SESSION_ID=${sessionId}`,
  waking: { mayWait: () => true },
};
