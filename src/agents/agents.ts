import { ring } from '../store/bells.js';
import { isReplaced } from '../store/projects.js';
import type { Store } from '../store/store.js';
import { InputError } from '../system/errors.js';
import { ambiguous, isCalled, nameAmong, splitAddress } from './addresses.js';
import { checkedName, isValidName, keyOf, MAX_NAME } from './names.js';

export interface Agent {
  readonly id: number;
  readonly name: string;
  readonly project: string | null;
  readonly worktree: string | null;
  readonly seenAt: number;
  /** The same moment on the monotonic clock, by which a suspend does not age it. */
  readonly beat?: number | null;
  /** Set if it stands in for an agent of that other machine. */
  readonly machine?: string | null;
}

export interface AgentInWorktree {
  readonly agentId: number;
  readonly worktree: string;
}

const AGENT = 'id, name, project, worktree, seen_at AS seenAt, seen_beat AS beat, machine';
const SEEN_PRECISION = 30_000;

/** The id of an agent that a command only looks as, and that is not in the store. */
export const UNSAVED = 0;

function allNamed(store: Store, name: string): Agent[] {
  return store.all<Agent>(`SELECT ${AGENT} FROM agents WHERE key = ? ORDER BY project IS NULL, id`, keyOf(name));
}

/** Who has a name in a project. One that belongs to no project has its name in all. */
export function agentIn(store: Store, name: string, project: string | null): Agent | undefined {
  return allNamed(store, name).find((agent) => agent.project === project || agent.project === null);
}

/** Whom a name or an address can mean to a caller in a project: that project's agent, or else those of all others. */
export function agentsMeant(store: Store, text: string, project: string | null): Agent[] {
  const own = agentIn(store, text, project);
  if (own) return [own];
  const elsewhere = allNamed(store, text).filter((agent) => !isReplaced(agent.project));
  const address = splitAddress(text);
  if (elsewhere.length > 0 || !address) return elsewhere;
  return allNamed(store, address.name).filter((agent) => agent.project && isCalled(agent.project, address.project));
}

/** Throws if several are meant. */
export function agentNamed(store: Store, text: string, project: string | null = null): Agent | undefined {
  const meant = agentsMeant(store, text, project);
  if (meant.length < 2) return meant[0];
  const addresses = meant.map((agent) => addressOf(store, agent));
  throw ambiguous(text, addresses);
}

/** Those that have agents. */
export function allProjects(store: Store): string[] {
  const sql = 'SELECT DISTINCT project FROM agents WHERE project IS NOT NULL';
  return store.all<{ project: string }>(sql).map(({ project }) => project);
}

export const projectName = (store: Store, project: string): string => nameAmong(project, allProjects(store));

type Named = Pick<Agent, 'name' | 'project'>;

export function addressOf(store: Store, { name, project }: Named): string {
  return project ? `${projectName(store, project)}:${name}` : name;
}

/** What means this agent in every project: its name, or its address if it has a namesake. */
export function uniqueName(store: Store, agent: Named): string {
  const isShared = isReplaced(agent.project) || allNamed(store, agent.name).length > 1;
  return isShared ? addressOf(store, agent) : agent.name;
}

/** What other machines call it. That has to be a valid name, which a long address or one with a path is not. */
export function listedName(store: Store, agent: Agent): string {
  const name = uniqueName(store, agent);
  return isValidName(name) ? name : `${agent.id}:${agent.name}`.slice(0, MAX_NAME);
}

/** What a caller in that project calls it. */
export function nameFrom(store: Store, agent: Named, project: string | null): string {
  return agent.project === project ? agent.name : uniqueName(store, agent);
}

/** Nothing if the agent has been removed. */
export function findAgent(store: Store, id: number | null): Agent | undefined {
  return store.get<Agent>(`SELECT ${AGENT} FROM agents WHERE id = ?`, id);
}

export function agentById(store: Store, id: number): Agent {
  const agent = findAgent(store, id);
  if (!agent) throw new Error('this agent was removed from the store: start again');
  return agent;
}

/** The project's agent of that name, which is made if there is none. */
export function ensureAgent(store: Store, name: string, project: string | null = null): Agent {
  checkedAgentName(name);
  const known = (): Agent | undefined => agentIn(store, name, project);
  const agent = known() ?? store.write(() => known() ?? createAgent(store, name, project));
  markSeen(store, agent);
  return agent;
}

/** A new name must not hide the agent whose address it is. */
export function checkedNewName(store: Store, name: string): string {
  const address = splitAddress(name);
  if (address && allProjects(store).some((project) => isCalled(project, address.project)))
    throw new InputError(`${name} is an address in the project ${address.project}, and cannot be a new name`);
  return checkedAgentName(name);
}

export function checkedAgentName(name: string): string {
  if (keyOf(checkedName('agent name', name)) === 'attend') throw new InputError('the name attend is reserved');
  return name.normalize();
}

/** A trigger subscribes it to #open. */
export function createAgent(store: Store, name: string, project: string | null): Agent {
  const sql = 'INSERT INTO agents (name, key, project, seen_at, seen_beat) VALUES (?, ?, ?, ?, ?)';
  const id = store.insert(sql, name.normalize(), keyOf(name), project, store.host.now(), store.host.monotonic());
  // Other machines can write to it once the relay has told them of it.
  store.afterCommit(() => ring(store.host, 'presence'));
  return agentById(store, id);
}

export const isJustSeen = ({ host }: Store, { seenAt }: Agent): boolean =>
  Math.abs(host.now() - seenAt) <= SEEN_PRECISION;

export function markSeen(store: Store, agent: Agent): void {
  const sql = 'UPDATE agents SET seen_at = ?, seen_beat = ? WHERE id = ?';
  if (!isJustSeen(store, agent)) store.run(sql, store.host.now(), store.host.monotonic(), agent.id);
}

export function setPlace(store: Store, agentId: number, project: string | null, worktree: string): void {
  store.run('UPDATE agents SET project = ?, worktree = ? WHERE id = ?', project, worktree, agentId);
}

export function setName(store: Store, agentId: number, name: string): Agent {
  store.run('UPDATE agents SET name = ?, key = ? WHERE id = ?', name.normalize(), keyOf(name), agentId);
  return agentById(store, agentId);
}

export function removeAgent(store: Store, agentId: number): void {
  store.run('DELETE FROM agents WHERE id = ?', agentId);
}

export function focusOf(store: Store, agentId: number): string[] {
  return JSON.parse(store.get<{ focus: string }>('SELECT focus FROM agents WHERE id = ?', agentId)?.focus ?? '[]');
}

export function setFocus(store: Store, agentId: number, words: readonly string[]): void {
  store.run('UPDATE agents SET focus = ? WHERE id = ?', JSON.stringify(words), agentId);
}

export function doingOf(store: Store, agentId: number): string | null {
  return store.get<{ doing: string | null }>('SELECT doing FROM agents WHERE id = ?', agentId)?.doing ?? null;
}

export function setDoing(store: Store, agentId: number, line: string | null): void {
  store.run('UPDATE agents SET doing = ? WHERE id = ?', line, agentId);
}

/** The last seen first. */
export function agentsSeenSince(store: Store, since: number): Agent[] {
  return store.all<Agent>(`SELECT ${AGENT} FROM agents WHERE seen_at > ? ORDER BY seen_at DESC`, since);
}

/** The names of this machine's agents, the last seen first. */
export function localNames(store: Store): string[] {
  const sql = 'SELECT name FROM agents WHERE machine IS NULL ORDER BY seen_at DESC';
  return store.all<{ name: string }>(sql).map(({ name }) => name);
}

/** Makes or refreshes the row that stands in for an agent of another machine. */
export function putStandIn(store: Store, name: string, key: string, machine: string, ref: string): void {
  const sql = `INSERT INTO agents (name, key, seen_at, machine, ref) VALUES (?1, ?2, ?3, ?4, ?5)
    ON CONFLICT DO UPDATE SET name = ?1, seen_at = ?3, ref = ?5`;
  store.run(sql, name, key, store.host.now(), machine, ref);
}

/** Those in which the project's agents have been since then. */
export function worktreesInUse(store: Store, project: string, since: number): string[] {
  const sql = 'SELECT DISTINCT worktree FROM agents WHERE project = ? AND seen_at > ? AND worktree IS NOT NULL';
  return store.all<{ worktree: string }>(sql, project, since).map(({ worktree }) => worktree);
}

/** Null for no agent, and for one that has been removed. */
export function uniqueNameOf(store: Store, id: number | null): string | null {
  const agent = findAgent(store, id);
  return agent ? uniqueName(store, agent) : null;
}
