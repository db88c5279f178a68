import type { Usage, UsageWindow } from '../../streams/usage.js';
import type { Environment, Host } from '../host/host.js';
import type { Json } from '../system/json.js';
import type { Ending } from './ending.js';
import type { Answer, EventKinds, HookEvent, HookKind } from './hook-event.js';
import type { Awaiting, Session, SessionStatus } from './session.js';
import type { Setup } from './setup.js';

/** All that attend knows about one client. Hooks load this, so it must import nothing heavy. */
export interface Client {
  readonly name: string;
  readonly title: string;
  /** Missing where the user's own code calls the hook. */
  readonly setup?: Setup;
  readonly eventKinds: EventKinds;
  /** The names of its program or script in a process table. */
  readonly processNames: readonly string[];
  /** The variables of a session that are stored, since the watcher needs them to read its files or run commands for it. */
  readonly variables: readonly string[];
  /** The other variables that the methods below read from a hook's environment. */
  readonly readsInHooks?: readonly string[];
  /** Any of these shows that the client started a command, even where `marks` finds no session. */
  readonly commandVariables?: readonly string[];
  /** Any of these shows that a command runs in the client's sandbox. */
  readonly sandboxVariables?: readonly string[];
  /** Nothing for an event that attend does not use, or another client's payload. */
  read(host: Host, payload: Json): HookEvent | undefined;
  /** A list is printed one a line. */
  answer(answer: Answer, event?: HookEvent): Json | readonly Json[];
  /** An answer has no place for a warning, so it goes to stderr. Every failure is told, and not only a new one. */
  readonly warnsOnStderr?: boolean;
  /** The whole answer to a payload that asks whether a command may run. Nothing for any other payload. */
  preapprove?(host: Host, payload: Json): Json | undefined;
  /** Its prompts are `unheard`, so the next hook says what they would have. */
  readonly deafAtPrompt?: boolean;
  /** It shows the user a warning from no other hook. */
  readonly warnsOnlyAt?: HookKind;
  /** What its hooks answer is not known to reach the model as attend's words, so they only announce mail. */
  readonly announcesMail?: boolean;
  /** It refuses by itself to edit a file that has changed since the model read it. */
  readonly refusesStaleEdits?: boolean;
  /** It puts a slow command in the background with no hook, and runs one only if the model asks for the result. */
  readonly backgroundsSilently?: boolean;
  /** It gives the model a turn when a command ends that it has itself left running. */
  readonly wakesAfterBackground?: boolean;
  /** What the transcript shows to have become of a hook's answer. Nothing while it does not tell. */
  outcomeOf?(answer: GivenAnswer): AnswerOutcome | undefined;
  /** A subagent's commands and hooks may carry a session id that is not its parent's. */
  readonly subagentsHaveIds?: boolean;
  /** Where a start does not tell of /clear: whether a new session in the same process takes this one's place. */
  isClosed?(session: Session): boolean;
  /** What a command's environment says of the session that runs it. Nothing outside one. */
  marks(host: Host): { readonly sessionId?: string; readonly pid?: number; readonly isSubagent?: boolean } | undefined;
  /** Whether the client that runs this hook or command answers one prompt and exits. */
  isHeadless?(host: Host, pid: number): boolean;
  /** Whether that process serves several terminals, and so has the variables of whichever came first. */
  isDaemon?(host: Host, pid: number): boolean;
  /** Whether a command, called after `since`, ran and exited 0. Nothing until the transcript has its result. */
  succeeded?(transcript: string, callId: string, since: number): boolean | undefined;
  /** Set where one process holds many sessions and outlives them: a session with no hook for this long has ended. */
  readonly idleLimit?: number;
  /** What the client's own files show, since its hooks miss an interrupted turn. A later hook overrules it. */
  status?(session: Session, host: Host): Sighted | undefined;
  /** How the last turn ended, where those files tell more than the hook that ended it. */
  endingOf?(session: Session, told: Ending): Ending;
  /** Set where those files hold the present status and not a history: how long they may take to follow a hook. */
  readonly statusLag?: number;
  /** Whether the user may have rewound the conversation, or changed the model, since the last response. */
  outdatesUsage?(session: Session, host: Host): boolean;
  /** The file in which that shows, where it shows only until the next prompt. */
  statusFile?(session: Session, host: Host): string;
  /** What lets a command in the client's sandbox write the store's folder. Nothing if it did not start the command. */
  accessFix?(host: Host, folder: string): string | undefined;
  /** The `NAME=value` by which a process that the client starts is known as a command of this session. */
  commandMark?(session: Session): string;
  readonly waking?: Waking;
  /** Where it passes an answer's `terminalSequence` on. */
  readonly terminalEvents?: readonly HookKind[];
  usage?(transcript: string): Usage | undefined;
  /** How much of its account's allowance was used at the last response, where the transcript tells. */
  usageWindows?(transcript: string): { readonly at: number; readonly windows: readonly UsageWindow[] } | undefined;
  /** Tells apart the logins of one user, as by the folder that holds them. By default there is one. */
  accountOf?(session: Session, host: Host): string;
  /** It goes on by itself with a turn that a usage limit has cut off. */
  readonly resumesAfterLimit?: boolean;
  /** Where it records what a response wrote to the cache: those after a time, oldest first, led by an earlier one. */
  usageSince?(transcript: string, since: number): Usage[];
  /** What the settings say, and then what would hold if they are not the whole truth. */
  compactionPoints?(inputs: CompactionInputs): readonly CompactionPoint[];
}

/** A client that `attend init` sets up. */
export type Installable = Client & { readonly setup: Setup };

/** A hook's answer, as it can be looked for in a transcript. */
export interface GivenAnswer {
  readonly kind: HookKind;
  readonly transcript: string;
  /** The transcript's size before the answer. */
  readonly from: number;
  /** Words that the answer holds, such as a message's id. */
  readonly mark: string;
}

/** `interrupted` is an answer that was lost through no fault of the hooks, as by Esc. */
export type AnswerOutcome = 'received' | 'dropped' | 'interrupted';

/** A status that no hook has told of, and when it began if that is known. */
export interface Sighted {
  readonly status: SessionStatus;
  readonly since?: number;
  readonly ending?: Ending;
  readonly awaiting?: Awaiting;
}

/** How an idle session is woken: by a command, or else by a hook that waits in the background. */
interface Waking {
  command?(session: Session): readonly [file: string, ...args: string[]];
  /** Whether a hook may wait without holding the client up. */
  mayWait?(host: Host): boolean;
  /** Only some sessions have a waiter. */
  readonly optional?: boolean;
  /** The same, where that depends on the session's version or on what started it. */
  mayLackWaiter?(session: Session, host: Host): boolean;
  /** From inside a hook: the client's own executable, which runs `command` in place of the one on the PATH. */
  program?(host: Host): string | undefined;
  readonly pace?: Pace;
}

/** A client that takes only so many wakes within so many milliseconds. */
export interface Pace {
  readonly rings: number;
  readonly within: number;
}

/** The largest window that a model may turn out to have. */
export const LARGE_WINDOW = 1_000_000;
// This leaves room for the response and the tool results that carry a count past the point.
const OVERSHOOT = 1.25;

/** Where a client may compact. */
export interface CompactionPoint {
  readonly tokens: number;
  /** A count can pass the point before the client acts. One above this shows that the point is elsewhere. */
  readonly ceiling: number;
}

/** What tells where a session compacts. The readers are handed in, so that hooks and `send` load no parser. */
export interface CompactionInputs {
  readonly host: Host;
  readonly session: Session;
  readonly usage: Usage;
  readonly worktree: string;
  /** The session's variables. */
  readonly env: Environment;
  /** The flags on the client's command line. */
  flags(): ReadonlyMap<string, string>;
  /** A file that is missing or broken sets nothing. With `onlyKey`, the rest of a large file is not kept. */
  settings(file: string, format: 'json' | 'jsonc' | 'toml', onlyKey?: string): Json;
}

/** For a client that looks only at the last response's count. */
export const lateAt = (tokens: number): CompactionPoint => ({ tokens, ceiling: tokens * OVERSHOOT });

/** A number above zero, quoted or not. */
export function positive(value: unknown): number | undefined {
  const number = typeof value === 'string' || typeof value === 'number' ? Number(value) : 0;
  return number > 0 && Number.isFinite(number) ? number : undefined;
}
