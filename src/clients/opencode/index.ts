import { HOUR } from '../../../streams/sensor.js';
import type { Usage } from '../../../streams/usage.js';
import type { Host } from '../../host/host.js';
import { countOf, isObject, type Json, numberOf, objectOf, textOf } from '../../system/json.js';
import type { Client } from '../client.js';
import { questionDialog } from '../dialogs.js';
import { type Ending, lastWordsOf } from '../ending.js';
import { subcommandOf } from '../headless.js';
import { commonEvent, type EventKinds, type HookEvent } from '../hook-event.js';
import { pluginAnswer } from '../plugins/answer.js';
import { awaitingCall, fileUse, patchedFiles, type ToolUse } from '../tools.js';
import { setup } from './settings.js';

// OpenCode has no hooks. These payloads come from plugin.mjs, in the form that Claude Code uses.

const EVENT_KINDS: EventKinds = {
  SessionStart: 'start',
  UserPromptSubmit: 'prompt',
  PreToolUse: 'before',
  PostToolUse: 'tools',
  PermissionRequest: 'permission',
  PermissionReply: 'tools',
  Stop: 'stop',
  Sleep: 'halt',
  Retry: 'tools',
  SessionEnd: 'end',
};

// A turn that has ended cannot be continued, so the wake starts another.
const UNHEARD = ['Stop', 'PermissionReply', 'Retry'];

export function read(host: Host, payload: Json): HookEvent | undefined {
  const common = commonEvent(host, payload, EVENT_KINDS);
  if (!common) return undefined;
  const unheard = payload.unheard === true || UNHEARD.includes(common.name);
  const event = { ...common, unheard, usage: usageIn(objectOf(payload.usage)), outdatesUsage: !!payload.outdated };
  if (isObject(payload.ending)) return { ...event, ending: endingIn(payload.ending) };
  if (event.kind !== 'permission') return { ...event, tools: toolUses(payload) };
  const isQuestion = payload.tool_name === 'question';
  return { ...event, awaiting: isQuestion ? questionDialog('question', payload) : awaitingCall(payload, 'bash') };
}

/** `retryAt` is when OpenCode will itself try a refused request again. */
function endingIn({ text, failed, statusCode, retryAt }: Json): Ending {
  const lastWords = lastWordsOf(text);
  const resetsAt = countOf(retryAt);
  if (resetsAt || statusCode === 429) return { failure: 'limit', lastWords, resetsAt };
  return { failure: failed ? 'error' : undefined, lastWords };
}

function toolUses({ tool_name: name, tool_input, exit }: Json): ToolUse[] {
  const { command, workdir, filePath, patchText } = objectOf(tool_input);
  if (name === 'bash')
    return [{ kind: 'command', command: textOf(command) ?? '', folder: textOf(workdir), code: numberOf(exit) }];
  if (name === 'apply_patch') return patchedFiles(textOf(patchText) ?? '');
  if (name === 'read') return [fileUse('read', filePath)];
  if (name === 'write' || name === 'edit') return [fileUse('edit', filePath)];
  return name ? [{ kind: 'other', name: textOf(name) }] : [];
}

const MAX_OUTPUT = 32_000;
const MAX_RESERVED = 20_000;

/** Of the last response. The window is the count at which OpenCode compacts. */
function usageIn({ tokens, summary, model, limit, compaction, at }: Json): Usage | undefined {
  const { total, input, output, cache } = objectOf(tokens);
  const { read, write } = objectOf(cache);
  const all = countOf(total) || [input, output, read, write].reduce((sum: number, n) => sum + (countOf(n) ?? 0), 0);
  const time = countOf(at);
  if (!all || !time) return undefined;
  const window = windowOf(objectOf(limit), objectOf(compaction));
  const usage = { tokens: all, at: time, model: textOf(model), window };
  // A summary is all that is left of the context that it read.
  return summary === true ? { ...usage, tokens: countOf(output) ?? 0, compacted: true } : usage;
}

function windowOf(limit: Json, { auto, reserved }: Json): number | undefined {
  const context = countOf(limit.context);
  const input = countOf(limit.input);
  if (!context) return undefined;
  if (auto === false) return input || context;
  const output = Math.min(countOf(limit.output) || MAX_OUTPUT, MAX_OUTPUT);
  const point = input ? input - (countOf(reserved) ?? Math.min(MAX_RESERVED, output)) : context - output;
  return point > 0 ? point : undefined;
}

const TAKES_VALUE = /^(-[ms]|--(model|session|agent|prompt|log-level|port|hostname))$/;

/** `opencode run` loads the plugin itself, unless it is attached to a server. */
export const isHeadless = (words: readonly string[]): boolean => subcommandOf(words, TAKES_VALUE) === 'run';

export const opencode: Client = {
  name: 'opencode',
  title: 'OpenCode',
  setup,
  eventKinds: EVENT_KINDS,
  processNames: ['opencode'],
  variables: ['OPENCODE', 'OPENCODE_PID', 'OPENCODE_SESSION_ID'],
  commandVariables: ['OPENCODE_PID'],
  read,
  answer: pluginAnswer,
  marks(host) {
    // The plugin sets the id, for hooks and commands alike.
    const { OPENCODE_SESSION_ID: sessionId, OPENCODE_PID: pid } = host.env;
    return sessionId ? { sessionId, pid: Number(pid) || undefined } : undefined;
  },
  isHeadless: (host, pid) => isHeadless(host.processes.commandLineOf(pid)),
  idleLimit: 12 * HOUR,
  commandMark: ({ sessionId }) => `OPENCODE_SESSION_ID=${sessionId}`,
  resumesAfterLimit: true,
  waking: { mayWait: () => true },
};
