import { MINUTE } from '../../streams/sensor.js';
import type { KeepwarmState } from '../../streams/sensors/keepwarm-state.js';
import type { Usage } from '../../streams/usage.js';
import type { Environment, Host } from '../host/host.js';
import { isLocal, pidOf } from '../host/stamps.js';
import { modifiedAt } from '../system/files.js';
import { parseObject } from '../system/json.js';
import { claude } from './claude/index.js';
import type { Client, Installable, Sighted } from './client.js';
import { codex } from './codex/index.js';
import { copilot } from './copilot/index.js';
import { cursor } from './cursor/index.js';
import type { Ending } from './ending.js';
import { gemini } from './gemini/index.js';
import { generic } from './generic/index.js';
import { opencode } from './opencode/index.js';
import { pi } from './pi/index.js';
import { qwen } from './qwen/index.js';
import type { Awaiting, Session, SessionStatus } from './session.js';
import { witnessedVariables } from './witnessed.js';

export const CLIENTS: readonly Client[] = [claude, codex, gemini, opencode, copilot, pi, qwen, cursor, generic];

export const installables = (): Installable[] => CLIENTS.filter((client): client is Installable => !!client.setup);

export function clientNamed(name: string | undefined): Client | undefined {
  return CLIENTS.find((client) => client.name === name);
}

export interface SessionState {
  readonly status: SessionStatus;
  readonly statusSince: number | null;
  /** Null unless it is at a permission prompt, and the client has said for what. */
  readonly awaiting: Awaiting | null;
  /** Null unless it is idle after a turn that came to its own end. */
  readonly ending: Ending | null;
}

/** What the hooks have told, corrected by what the client's own files show, since hooks miss Esc. */
export function stateOf(host: Host, session: Session): SessionState {
  const client = clientNamed(session.harness);
  const shown = client?.status?.(session, host);
  const isNewer = shown && overrulesHooks(shown, session, host.now(), client?.statusLag);
  const sighted = isNewer ? shown : unreported(host, session, client);
  const status = sighted?.status ?? session.status;
  const isAsHooksLeftIt = status === session.status;
  // A menu that was opened and closed does not move the end of the last turn.
  const endsAsTold = isAsHooksLeftIt && status === 'idle' && !!session.ending && !sighted?.ending;
  const toldAwaiting = isAsHooksLeftIt && status === 'permission' ? JSON.parse(session.awaiting ?? 'null') : null;
  return {
    status,
    statusSince: (endsAsTold ? undefined : sighted?.since) ?? (isAsHooksLeftIt ? session.statusSince : null),
    awaiting: sighted?.awaiting ?? toldAwaiting,
    ending: status === 'idle' ? (sighted?.ending ?? toldEnding(session, client)) : null,
  };
}

/** A turn that went on after its hook, and was then interrupted, has no ending. */
function toldEnding(session: Session, client: Client | undefined): Ending | null {
  if (session.status !== 'idle' || !session.ending) return null;
  const told: Ending = JSON.parse(session.ending);
  return client?.endingOf?.(session, told) ?? told;
}

const SILENCE_LIMIT = 30 * MINUTE;

/** A client writes its files a moment after it runs a hook, so what they show counts only if it is the newer. */
function overrulesHooks(shown: Sighted, session: Session, now: number, statusLag?: number): boolean {
  const { since } = shown;
  if (since === undefined) return true;
  const { status, statusSince, turnAt, ownHookAt, transcript } = session;
  // The hook at the end of a turn cannot know whether the client, or another hook, will continue it.
  if (status === 'idle' && shown.status === 'working')
    return statusLag !== undefined || now - modifiedAt(transcript ?? '') <= SILENCE_LIMIT;
  // In a transcript, the end of a turn may come before the hook of the call that Esc has cancelled.
  if (statusLag === undefined) return since > ((status === 'working' ? turnAt : statusSince) ?? 0);
  const lastHook = Math.max(statusSince ?? 0, ownHookAt ?? 0);
  // A file that has not followed by now is right after all: another hook may have blocked the prompt or the stop.
  return since > lastHook || Math.abs(now - lastHook) > statusLag;
}

/** A change of status that neither a hook nor the client's files have told of. */
function unreported(host: Host, session: Session, client: Client | undefined): Sighted | undefined {
  const { status, statusSince, hookAt, transcript, process } = session;
  const mark = client?.commandMark?.(session);
  const runsCommandSince = (time: number): boolean =>
    !!mark && isLocal(host, process) && host.processes.hasChildSince(pidOf(process), time, mark);

  // No client fires a hook when the user says yes, and the command may then run for long.
  if (status === 'permission') return statusSince && runsCommandSince(statusSince) ? { status: 'working' } : undefined;
  if (status === 'idle' || !hookAt) return undefined;
  const lastSign = Math.max(hookAt, transcript ? modifiedAt(transcript) : 0);
  const isOver = host.now() - lastSign > SILENCE_LIMIT && !runsCommandSince(hookAt);
  return isOver ? { status: 'idle', since: Math.round(lastSign) } : undefined;
}

export const statusOf = (host: Host, session: Session): SessionStatus => stateOf(host, session).status;

export function lastUsageOf({ harness, transcript, usage }: Session): Usage | undefined {
  if (transcript) return clientNamed(harness)?.usage?.(transcript);
  return usage ? JSON.parse(usage) : undefined;
}

/** The names of all the clients' programs in a process table. */
export const clientProcessNames = (): string[] => CLIENTS.flatMap(({ processNames }) => processNames);

/** Whether a client's variables show that it started this process, with or without a session that attend knows. */
export const isClientCommand = ({ env }: Host): boolean =>
  CLIENTS.some(({ commandVariables }) => commandVariables?.some((name) => env[name]));

export const isSandboxed = ({ env }: Host): boolean =>
  CLIENTS.some(({ sandboxVariables }) => sandboxVariables?.some((name) => env[name]));

/** What would let this command write the store's folder. Codex's cure comes first, since it may run under Claude Code. */
export function accessFix(host: Host, folder: string): string {
  return CLIENTS.flatMap((client) => client.accessFix?.(host, folder) ?? []).at(-1) ?? `make ${folder} writable`;
}

// HOME keeps the record from being empty, `attend top` jumps to the tmux pane, and a nested client inherits the name.
const STORED_FOR_ALL = ['HOME', 'TMUX', 'TMUX_PANE', 'ATTEND_AGENT'];

/** Every variable that the client's methods and `variablesToStore` read from the environment of a hook. */
export function hookVariables({ variables, readsInHooks = [] }: Client): string[] {
  return [...STORED_FOR_ALL, ...variables, ...readsInHooks];
}

/** The JSON for a session's `env`, taken from the environment of its hook. */
export function variablesToStore({ env }: Host, { variables }: Client): string {
  return JSON.stringify(env, [...STORED_FOR_ALL, ...variables]);
}

function environmentWithout(host: Host, isDropped: (name: string) => boolean): Environment {
  return Object.fromEntries(Object.entries(host.env).filter(([name]) => !isDropped(name)));
}

// Qwen Code's variables hold a token that starts turns in its session.
const isSessions = (name: string): boolean =>
  /^ATTEND_(LAUNCHED|CALL|PARENT|CLIENT_PID|HEADLESS)$|^QWEN_CODE_MESSAGING_/.test(name) ||
  CLIENTS.some(({ variables }) => variables.includes(name));

/** This process's environment without what ties it to one session. Where the clients keep their files stays. */
export const sessionlessEnvironment = (host: Host): Environment =>
  environmentWithout(
    host,
    (name) => name === 'ATTEND_AGENT' || (isSessions(name) && !/_(HOME|CONFIG_DIR)$/.test(name)),
  );

/** For a program that is run on a session's behalf. None of it comes from the store, which an agent may write. */
export function environmentOf(host: Host, session: Session): Environment {
  const own = Object.entries(witnessedVariables(host, session) ?? host.env).filter(([name]) =>
    clientNamed(session.harness)?.variables.includes(name),
  );
  return { ...environmentWithout(host, isSessions), ...Object.fromEntries(own) };
}

/** Whether the client records what a response wrote to the cache, and for how long. */
export const tellsCache = ({ harness }: Session): boolean => !!clientNamed(harness)?.usageSince;

export function keepwarmOf(session: Session | undefined): KeepwarmState {
  return parseObject(session?.keepwarm ?? undefined);
}

/** The responses that keepwarm has not seen, oldest first, led by one that it has. */
export function cacheHistory(session: Session): Usage[] {
  if (!session.transcript) return [];
  return clientNamed(session.harness)?.usageSince?.(session.transcript, keepwarmOf(session).seen?.at ?? 0) ?? [];
}
