import type { Usage } from '../../streams/usage.js';
import type { Host } from '../host/host.js';
import { type Json, textOf } from '../system/json.js';
import type { Ending } from './ending.js';
import type { Awaiting, Session } from './session.js';
import type { ToolUse } from './tools.js';

/**
 * `before` comes before an edit or a shell command, and `delegate` before a subagent starts. `halt` is a turn that ended in an error or by
 * Esc, and cannot be continued.
 */
export type HookKind = 'start' | 'prompt' | 'before' | 'tools' | 'delegate' | 'permission' | 'stop' | 'halt' | 'end';

export type { ToolUse };

/** A client's names for the events that attend uses. */
export type EventKinds = Readonly<Record<string, HookKind>>;

export interface HookEvent {
  readonly kind: HookKind;
  /** The client's own name for it. */
  readonly name: string;
  readonly sessionId: string;
  readonly cwd: string;
  readonly transcript?: string;
  readonly subagent?: boolean;
  /** Why a session starts or ends, such as `clear` or `compact`. */
  readonly cause?: string;
  /** The client will not show the model what this hook answers. */
  readonly unheard?: boolean;
  /** Who wrote the prompt. */
  readonly author?: 'human' | 'wake' | 'machine';
  /** The client's process, where the event is applied by another process than its hook. */
  readonly clientProcess?: string;
  readonly modelWindow?: number;
  /** From a client that has no transcript. */
  readonly usage?: Usage;
  readonly tools?: readonly ToolUse[];
  /** They are all that the model has called, so no other call of its own still runs. */
  readonly isWholeBatch?: boolean;
  /** At a prompt for permission. */
  readonly awaiting?: Awaiting;
  /** At the end of a turn. */
  readonly ending?: Ending;
  /** At the end of a turn: the client waits for a subagent, and will then go on. */
  readonly waitsForSubagent?: boolean;
  /** The hook only tells that the client was back at its prompt by then, which may be known or outdated. */
  readonly idleAt?: number;
  /** At a prompt: the last count of tokens no longer holds, as after a rewind. */
  readonly outdatesUsage?: boolean;
}

/** The end of that turn has been stored, or the next has begun. */
export function isOldNews({ idleAt }: HookEvent, { status, turnAt }: Session): boolean {
  return idleAt !== undefined && (status === 'idle' || (turnAt ?? 0) > idleAt);
}

export interface Answer {
  /** For the model. At the end of a turn, it continues the turn. */
  readonly context?: string;
  /** The prompt is a wake with nothing behind it. */
  readonly cancel?: boolean;
  /** Stops the tool call, and tells the model why. */
  readonly refusal?: string;
  /** For the user. */
  readonly warning?: string;
  /** For the user's terminal, as it is. */
  readonly terminalSequence?: string;
}

/** A wake has no content: it may carry the user's authority, so the prompt hook that follows delivers instead. */
export const WAKE_TEXT = 'attend: news has arrived';

/** Follows the wake where the prompt hook cannot deliver. */
export const NEWS_FOLLOWS = '[attend] The news is shown once you end this turn. End it now, with one word.';

/** The fields that Claude Code, Codex and Gemini share. */
export function commonEvent(host: Host, payload: Json, eventKinds: EventKinds): HookEvent | undefined {
  const name = required(payload, 'hook_event_name');
  const kind = kindOfEvent(name, eventKinds);
  if (!kind) return undefined;
  return {
    kind,
    name,
    sessionId: required(payload, 'session_id'),
    cwd: textOf(payload.cwd) ?? host.cwd(),
    transcript: textOf(payload.transcript_path),
    subagent: textOf(payload.agent_id) !== undefined,
    cause: textOf(payload.source) ?? textOf(payload.reason),
    author: authorOf(textOf(payload.prompt) ?? ''),
  };
}

export function kindOfEvent(name: string, eventKinds: EventKinds): HookKind | undefined {
  return Object.hasOwn(eventKinds, name) ? eventKinds[name] : undefined;
}

export function required(payload: Json, key: string): string {
  const value = textOf(payload[key]);
  if (!value) throw new Error(`expected a JSON payload with ${key} on stdin`);
  return value;
}

export function authorOf(prompt: string): HookEvent['author'] {
  if (prompt.trim() === WAKE_TEXT) return 'wake';
  // Gemini hands the text that continued a turn back as a prompt.
  return prompt.startsWith('[attend') ? 'machine' : 'human';
}

/** Some clients turn < and > in added context into entities, which would pass for part of a peer's code. */
export function withEscapesNamed(title: string, answer: Answer, event?: HookEvent): Answer {
  const { context } = answer;
  const note = `[attend] ${title} has escaped the angle brackets above: &lt; and &gt; were written as brackets.`;
  const isEscaped = context && event?.kind !== 'stop' && /[<>]/.test(context);
  return isEscaped ? { ...answer, context: `${context}\n${note}` } : answer;
}

/** Codex drops an answer that holds one key too many. */
export function commonAnswer({ context, cancel, refusal, warning }: Answer, event?: HookEvent): Json {
  const specific = (fields: Json): Json => ({ hookSpecificOutput: { hookEventName: event?.name, ...fields } });
  if (refusal) return specific({ permissionDecision: 'deny', permissionDecisionReason: refusal });
  const forUser = warning ? { systemMessage: warning } : {};
  if (cancel) return { decision: 'block', reason: 'attend: nothing is new after all', ...forUser };
  if (!context) return forUser;
  if (event?.kind === 'stop') return { decision: 'block', reason: context, ...forUser };
  return { ...specific({ additionalContext: context }), ...forUser };
}
