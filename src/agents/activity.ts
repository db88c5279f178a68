import type { Activity } from '../../streams/activity.js';
import { MINUTE } from '../../streams/sensor.js';
import type { Session } from '../clients/session.js';
import type { Store } from '../store/store.js';
import type { AgentInWorktree } from './agents.js';
import { isWakeTurn } from './policy.js';

export interface StoredActivity extends Activity {
  readonly id: number;
  readonly agentId: number;
  readonly code: number | null;
}

export type NewActivity = AgentInWorktree & Omit<StoredActivity, 'id' | 'name' | 'own'> & { readonly callId?: string };

export function recordActivity(store: Store, activity: NewActivity): void {
  const { agentId, worktree, since, at, kind, subject, code, callId = null } = activity;
  const sql = `INSERT INTO tool_activity (agent_id, worktree, since, at, kind, subject, code, call_id)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)`;
  store.run(sql, agentId, worktree, since, at, kind, subject, code, callId);
}

/** Everyone's activity in one worktree, oldest first, as that agent sees it. Only the last read of a file counts. */
export function activitySince(store: Store, viewer: AgentInWorktree, since: number): StoredActivity[] {
  const sql = `SELECT tool_activity.id, agent_id AS agentId, name, kind, subject, since, max(at) AS at, code
    FROM tool_activity CROSS JOIN agents ON agents.id = agent_id WHERE tool_activity.worktree = ? AND at >= ?
    GROUP BY agent_id, kind, subject, iif(kind = 'read', 0, tool_activity.id) ORDER BY at`;
  const rows = store.all<Omit<StoredActivity, 'own'>>(sql, viewer.worktree, since);
  return rows.map((row) => ({ ...row, own: row.agentId === viewer.agentId }));
}

/** When a hook last reported something that may have changed a file there; 0 if none has. */
export function lastChangeIn(store: Store, worktree: string): number {
  const sql = "SELECT at FROM tool_activity WHERE worktree = ? AND kind != 'read' ORDER BY at DESC LIMIT 1";
  return store.count(sql, worktree);
}

export type Command = AgentInWorktree & Omit<StoredActivity, 'kind' | 'own'>;

const RUNS = `FROM tool_activity INDEXED BY tool_activity_commands CROSS JOIN agents ON agents.id = agent_id
  WHERE kind = 'command' AND at >= ? AND project = ? 
    AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(subject || ' ', value || ' ') = 1)`;

/** The runs of these programs, with any subcommand, by a project's agents, oldest first. */
export function commandsSince(store: Store, project: string, since: number, programs: readonly string[]): Command[] {
  const sql = `SELECT tool_activity.id, agent_id AS agentId, name, tool_activity.worktree, subject, since, at, code
    ${RUNS} ORDER BY at`;
  return store.all(sql, since, project, JSON.stringify(programs));
}

type Unsettled = Pick<Command, 'id' | 'agentId' | 'since'> & { readonly callId: string };

/** The runs whose outcome a transcript has yet to tell. */
export function unsettledCommands(store: Store, project: string, since: number, tools: readonly string[]): Unsettled[] {
  const sql = `SELECT tool_activity.id, agent_id AS agentId, since, call_id AS callId ${RUNS} AND call_id IS NOT NULL`;
  return store.all(sql, since, project, JSON.stringify(tools));
}

/** The runs that are known to have exited with a code other than 0. */
export function failedCommands(
  store: Store,
  since: number,
): (AgentInWorktree & { readonly tool: string; readonly code: number; readonly at: number })[] {
  const sql = `SELECT agent_id AS agentId, worktree, subject AS tool, code, at
    FROM tool_activity INDEXED BY tool_activity_failures WHERE code != 0 AND at > ?`;
  return store.all(sql, since);
}

/** An agent's runs of any of these steps that have passed, or whose outcome is unknown, the latest first. */
export function latestUnfailed(
  store: Store,
  agentId: number,
  steps: readonly string[],
  most: number,
): Pick<Command, 'since' | 'at'>[] {
  const sql = `SELECT since, at FROM tool_activity INDEXED BY tool_activity_by_agent
    WHERE agent_id = ? AND kind = 'command' AND ifnull(code, 0) = 0
      AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(' && ' || subject || ' && ', ' && ' || value || ' && '))
    ORDER BY id DESC LIMIT ?`;
  return store.all(sql, agentId, JSON.stringify(steps), most);
}

export function settleCommand(store: Store, id: number, code: number | null): void {
  store.run('UPDATE tool_activity SET code = ?, call_id = NULL WHERE id = ?', code, id);
}

/** When a hook of that agent last reported something that may have changed a file; 0 if none has. */
export function lastChangeBy(store: Store, agentId: number): number {
  const sql = "SELECT at FROM tool_activity WHERE agent_id = ? AND kind != 'read' ORDER BY id DESC LIMIT 1";
  return store.count(sql, agentId);
}

/** The last turn was a wake, and has neither edited a file nor run a command. */
export const wasIdleWake = (store: Store, session: Session): boolean =>
  isWakeTurn(session) && lastChangeBy(store, session.agentId) < (session.turnAt ?? 0);

/** The first agent since then to report a git command there that can stop at a conflict; 0 if none has. */
export function firstIntegratorIn(store: Store, worktree: string, since: number): number {
  const sql = `SELECT agent_id FROM tool_activity WHERE worktree = ? AND at >= ? AND kind = 'command'
    AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(subject || ' ', 'git ' || value || ' ')) ORDER BY at LIMIT 1`;
  return store.count(sql, worktree, since, JSON.stringify(['merge', 'rebase', 'pull', 'cherry-pick', 'revert', 'am']));
}

/** Who has edited files in which worktree, after the activity with that id. */
export function editorsAfter(store: Store, id: number): (AgentInWorktree & { readonly id: number })[] {
  const sql = `SELECT agent_id AS agentId, worktree, max(id) AS id FROM tool_activity NOT INDEXED
    WHERE id > ? AND kind = 'edit' GROUP BY agent_id, worktree ORDER BY 3`;
  return store.all(sql, id);
}

/** Those whom hooks have seen editing that file. */
export function editorsOf(store: Store, worktree: string, file: string): number[] {
  const sql = "SELECT DISTINCT agent_id AS id FROM tool_activity WHERE worktree = ? AND kind = 'edit' AND subject = ?";
  return store.all<{ id: number }>(sql, worktree, file).map(({ id }) => id);
}

export function inheritCommands(store: Store, heirId: number, endedId: number): void {
  store.run("UPDATE tool_activity SET agent_id = ? WHERE agent_id = ? AND kind = 'command'", heirId, endedId);
}

/**
 * Whether a call of that agent's may have written to a forge at that time. Only a call's last minute counts, or a long
 * `npm test && gh pr comment` would account for all that the user has written meanwhile.
 */
export function wasPosting(store: Store, agentId: number, time: number, slack: number): boolean {
  const sql =
    "SELECT 1 FROM tool_activity WHERE agent_id = ? AND kind = 'post' AND at >= ? AND max(since, at - ?) <= ?";
  return store.get(sql, agentId, time - slack, MINUTE, time + slack) !== undefined;
}
