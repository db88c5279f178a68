import type { Usage } from '../../../streams/usage.js';
import type { Host } from '../../host/host.js';
import { countOf, isObject, type Json, numberOf, objectOf, textOf } from '../../system/json.js';
import type { Client } from '../client.js';
import { questionDialog } from '../dialogs.js';
import { apiMessageIn, type Ending, lastWordsOf } from '../ending.js';
import { commonEvent, type EventKinds, type HookEvent } from '../hook-event.js';
import { pluginAnswer } from '../plugins/answer.js';
import { awaitingCall, fileUse, type ToolUse } from '../tools.js';
import { setup } from './settings.js';

// Pi has no hooks. These payloads come from extension.mjs, in the form that Claude Code uses.

const EVENT_KINDS: EventKinds = {
  SessionStart: 'start',
  UserPromptSubmit: 'prompt',
  PreToolUse: 'before',
  PostToolUse: 'tools',
  Dialog: 'permission',
  Continue: 'tools',
  Stop: 'stop',
  Halt: 'halt',
  SessionEnd: 'end',
};

function read(host: Host, payload: Json): HookEvent | undefined {
  const common = commonEvent(host, payload, EVENT_KINDS);
  if (!common) return undefined;
  const event: HookEvent = {
    ...common,
    author: payload.by_machine ? 'machine' : common.author,
    unheard: payload.unheard === true || common.name === 'Continue',
    usage: usageIn(objectOf(payload.usage)),
    outdatesUsage: !!payload.outdated,
  };
  if (isObject(payload.ending)) return { ...event, ending: endingIn(payload.ending) };
  if (event.kind !== 'permission') return { ...event, tools: payload.tool_name ? [toolUse(host, payload)] : [] };
  return { ...event, awaiting: awaitingCall(payload, 'bash') ?? questionDialog('question', payload) };
}

// Not every provider shows an extension its responses.
const LIMIT = /^429\b|usage limit|rate.?limit/i;

function endingIn({ text, failed, statusCode, retryAt }: Json): Ending {
  if (!failed) return { lastWords: lastWordsOf(text) };
  const said = textOf(text) ?? '';
  const lastWords = lastWordsOf(apiMessageIn(said));
  const isLimit = statusCode === 429 || LIMIT.test(said);
  return isLimit ? { failure: 'limit', lastWords, resetsAt: countOf(retryAt) } : { failure: 'error', lastWords };
}

function toolUse(host: Host, { tool_name: name, tool_input, exit, failed }: Json): ToolUse {
  const { command, path } = objectOf(tool_input);
  if (name === 'bash') return { kind: 'command', command: textOf(command) ?? '', code: numberOf(exit) };
  if (failed) return { kind: 'other' };
  // Pi drops an @ before a path, and expands a tilde.
  const file = textOf(path)
    ?.replace(/^@/, '')
    .replace(/^~(?=\/)/, () => host.homeFolder());
  if (name === 'read') return fileUse('read', file);
  return name === 'write' || name === 'edit' ? fileUse('edit', file) : { kind: 'other', name: textOf(name) };
}

const DEFAULT_RESERVED = 16_384;

/** Of the last response. The window is the count at which Pi compacts. */
function usageIn(usage: Json): Usage | undefined {
  const tokens = countOf(usage.tokens);
  const at = countOf(usage.at);
  if (tokens === undefined || !at) return undefined;
  const { enabled, reserved } = objectOf(usage.compaction);
  const point = (countOf(usage.window) ?? 0) - (enabled === false ? 0 : (countOf(reserved) ?? DEFAULT_RESERVED));
  const compacted = usage.compacted === true || undefined;
  return { tokens, at, model: textOf(usage.model), window: point > 0 ? point : undefined, compacted };
}

export const pi: Client = {
  name: 'pi',
  title: 'Pi',
  setup,
  eventKinds: EVENT_KINDS,
  processNames: ['pi'],
  variables: ['PI_CODING_AGENT', 'PI_SESSION_ID'],
  readsInHooks: ['ATTEND_HEADLESS'],
  commandVariables: ['PI_CODING_AGENT'],
  read,
  answer: pluginAnswer,
  marks: ({ env: { PI_SESSION_ID: sessionId } }) => (sessionId ? { sessionId } : undefined),
  // Pi overwrites its command line, so the extension tells.
  isHeadless: (host) => host.env.ATTEND_HEADLESS === '1',
  commandMark: ({ sessionId }) => `PI_SESSION_ID=${sessionId}`,
  waking: { mayWait: () => true },
};
