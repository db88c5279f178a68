import type { Store } from '../store/store.js';

export type SessionStatus = 'working' | 'idle' | 'permission';

/** What a permission prompt is about. `tool` is the client's own name for it. */
export interface Awaiting {
  readonly tool: string;
  readonly program: string | null;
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
  /** 1 until the contract has been delivered after that, or after a resume. */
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
  /** Set while a doorbell may still be on its way. */
  readonly rungAt: number | null;
  /** How many rings in a row no prompt has followed. */
  readonly rings: number;
  /** JSON: the times of the last few rings. */
  readonly ringTimes: string;
  /** 1 for a run that answers one prompt and exits, such as `claude -p`. */
  readonly headless: number;
  /** The process of the last headless run that resumed this session while it was open. */
  readonly guest: string | null;
  /** It may lie in the past: see `mutedUntil`. */
  readonly muteEndsAt: number | null;
  /** A waiter that release 1 started. */
  readonly waiter: string | null;
  /** What the watcher wants the user told, and what the user was told last. */
  readonly warning: string | null;
  readonly warned: string | null;
  /** JSON: the keepwarm sensor's state. */
  readonly keepwarm: string | null;
  /** JSON: those of the client's variables that the watcher needs. */
  readonly env: string;
}

const FIELDS = `agentId harness sessionId process transcript status expiresAt endedAt hookAt turnAt resetAt owesBriefing
  modelWindow contextWindow subagents continued wakes wakeLimit rungAt waiter warning warned keepwarm
  ownHookAt env rings ringTimes headless guest muteEndsAt statusSince awaiting usage`.split(/\s+/);

const column = (field: string): string => field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
export const SESSION = FIELDS.map((field) => `sessions.${column(field)} AS ${field}`).join();

export function sessionOf(store: Store, agentId: number): Session | undefined {
  return store.get<Session>(`SELECT ${SESSION} FROM sessions WHERE agent_id = ?`, agentId);
}

export function openSessionOf(store: Store, agentId: number): Session | undefined {
  const session = sessionOf(store, agentId);
  return session?.endedAt === null ? session : undefined;
}

export type NewSession = Pick<Session, 'agentId' | 'harness' | 'sessionId' | 'process'>;

/** Makes this the agent's present session. What belongs to the agent, such as its keepwarm state, stays. */
export function putSession(store: Store, { agentId, harness, sessionId, process }: NewSession): void {
  store.run(
    `INSERT INTO sessions (agent_id, harness, session_id, process) VALUES (?1, ?2, ?3, ?4)
     ON CONFLICT DO UPDATE SET harness = ?2, session_id = ?3, process = ?4, ended_at = NULL`,
    ...[agentId, harness, sessionId, process],
  );
  store.run('INSERT OR REPLACE INTO session_ids VALUES (?, ?, ?)', harness, sessionId, agentId);
}

/** The last session of the agent that has had this id. */
export function sessionKnownAs(store: Store, harness: string, sessionId: string): Session | undefined {
  return store.get<Session>(
    `SELECT ${SESSION} FROM session_ids AS ids JOIN sessions USING (agent_id) WHERE ids.harness = ? AND ids.session_id = ?`,
    ...[harness, sessionId],
  );
}

/** Those not known to have ended, the last heard from first. Their clients may still have died. */
export function openSessions(store: Store): Session[] {
  return store.all<Session>(
    `SELECT ${SESSION} FROM sessions INDEXED BY sessions_open WHERE ended_at IS NULL ORDER BY hook_at DESC`,
  );
}

export function hookTimes(store: Store, project: string): { agentId: number; worktree: string; hookAt: number }[] {
  return store.all(
    `SELECT id AS agentId, worktree, hook_at AS hookAt FROM sessions INDEXED BY sessions_open
     CROSS JOIN agents ON id = agent_id WHERE ended_at IS NULL AND hook_at AND project = ?`,
    project,
  );
}

export function updateSession(store: Store, agentId: number, changes: Partial<Session>): void {
  const entries = Object.entries(changes).filter(([, value]) => value !== undefined);
  if (entries.length === 0) return;
  const assignments = entries.map(([field]) => `${column(field)} = ?`).join();
  store.run(`UPDATE sessions SET ${assignments} WHERE agent_id = ?`, ...entries.map(([, value]) => value), agentId);
}

/** A session that no hook has described yet is taken to have this process's. */
export const variablesOf = ({ env }: Session): NodeJS.ProcessEnv => (env === '{}' ? process.env : JSON.parse(env));
