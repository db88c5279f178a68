import type { Environment, Host } from '../host/host.js';

export type SessionStatus = 'working' | 'idle' | 'permission';

/** What a permission prompt is about. `tool` is the client's own name for it. */
export interface Awaiting {
  readonly tool: string;
  readonly program: string | null;
  /** Of a command: all that it runs, such as `rm` and `git push`, with no arguments. */
  readonly programs?: readonly string[];
  /** Set where the client's own dialog asks a question, or shows a plan, and wants no permission. */
  readonly question?: string;
}

/** An agent's present session, or its last. */
export interface Session {
  readonly agentId: number;
  readonly harness: string;
  readonly sessionId: string;
  /** The client's process. */
  readonly process: string;
  readonly transcript: string | null;
  /** As the hooks left it, and so are the next two. `stateOf` has the truth. */
  readonly status: SessionStatus;
  readonly statusSince: number | null;
  /** JSON: what the latest permission prompt was about. */
  readonly awaiting: string | null;
  /** JSON: how the hooks saw the last turn end. Null once the next has begun. */
  readonly ending: string | null;
  /** For a client whose process outlives its sessions: the time by which another hook must have come. */
  readonly expiresAt: number | null;
  readonly endedAt: number | null;
  /** The latest hook; null for a session that is known only from its commands. */
  readonly hookAt: number | null;
  /** The latest that was not a subagent's. */
  readonly ownHookAt: number | null;
  readonly turnAt: number | null;
  /** When the context was last emptied or compacted. */
  readonly resetAt: number;
  /** 1 until the agent's instructions have been delivered after that, or after a resume. */
  readonly owesBriefing: number;
  /** The model's window as the client gave it, and the one that counts after the settings. */
  readonly modelWindow: number | null;
  readonly contextWindow: number | null;
  /** JSON: the last response's usage, from a client that has no transcript and tells its hooks. */
  readonly usage: string | null;
  /** How many are running, for a client whose payloads do not tell them from their parent. */
  readonly subagents: number;
  /** How many times in a row a turn was continued. */
  readonly continued: number;
  /** JSON: the times of the wakes since the last human prompt. */
  readonly wakes: string;
  readonly wakeLimit: number;
  /** How many wakes in a row it has answered with mail and no other tool. */
  readonly talkTurns: number;
  /** 1 from when a peer's mail gives it a turn until it answers or works. */
  readonly wokenByMail: number;
  /** How many runs of CI in a row have failed on its branches since a person last spoke to it. */
  readonly redRuns: number;
  /** Set while a wake may still be on its way. */
  readonly rungAt: number | null;
  /** A ring is one try to wake the session. This counts those in a row that no prompt has followed. */
  readonly rings: number;
  /** JSON: the times of the last few rings. */
  readonly ringTimes: string;
  /** 1 for a run that answers one prompt and exits, such as `claude -p`. */
  readonly headless: number;
  /** The process of the last headless run that resumed this session while it was open. */
  readonly guest: string | null;
  /** It may lie in the past: see `mutedUntil`. */
  readonly muteEndsAt: number | null;
  /** 1 if its config turns the guard on. Null until the watcher has read that. */
  readonly guard: number | null;
  /** What the watcher wants the user told, and what the user was told last. */
  readonly warning: string | null;
  readonly warned: string | null;
  /** JSON: what is in doubt about what its model got. See `Reception`. */
  readonly reception: string | null;
  /** JSON: the keepwarm sensor's state. */
  readonly keepwarm: string | null;
  /** JSON: those of the client's variables that the watcher needs. */
  readonly env: string;
}

/** A session that no hook has described yet is taken to have this process's. */
export const variablesOf = (host: Host, { env }: Session): Environment => (env === '{}' ? host.env : JSON.parse(env));
