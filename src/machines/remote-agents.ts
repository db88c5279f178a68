import { HOUR } from '../../streams/sensor.js';
import { type Agent, agentById, agentNamed, putStandIn } from '../agents/agents.js';
import { keyOf } from '../agents/names.js';
import type { Store } from '../store/store.js';
import { InputError } from '../system/errors.js';
import type { AgentState } from './fields.js';
import { clonesOf, isReachable, machineNamed } from './machines.js';
import { isSameProject } from './marks.js';
import { isLinked } from './relay-state.js';

/** An agent of another machine, as that machine last listed it. */
export interface RemoteAgent {
  /** `NAME@MACHINE` */
  readonly name: string;
  readonly bareName: string;
  readonly machine: string;
  /** The same after a rename. */
  readonly ref: string;
  readonly isPerson: boolean;
  readonly hadSession: boolean;
  /** These are the marks of the agent's project. */
  readonly marks: string;
  readonly isReachable: boolean;
  /** Null if it was not live. Its times are on this machine's clock. */
  readonly state: AgentState | null;
}

interface Row extends Pick<RemoteAgent, 'bareName' | 'machine' | 'ref' | 'marks'> {
  readonly person: number;
  readonly hooked: number;
  readonly state: string | null;
  readonly heardAt: number | null;
  readonly clockOffset: number;
}

function select(store: Store, condition: string, ...values: string[]): RemoteAgent[] {
  const sql = `SELECT agent.name AS bareName, machine, ref, person, hooked, agent.marks, state, heard_at AS heardAt,
    clock_offset AS clockOffset FROM remote_agents AS agent CROSS JOIN machines ON machines.name = machine
    WHERE ${condition}`;
  return store.all<Row>(sql, ...values).map(({ person, hooked, state, heardAt, clockOffset, ...row }) => ({
    ...row,
    name: `${row.bareName}@${row.machine}`,
    isPerson: person === 1,
    hadSession: hooked === 1,
    isReachable: isReachable(store.host, { heardAt, unlinked: 0 }),
    state: state === null ? null : onOurClock(JSON.parse(state), clockOffset),
  }));
}

function onOurClock(state: AgentState, offset: number): AgentState {
  const ours = (time: number | null): number | null => time && time + offset;
  const { statusSince, mutedUntil, waitingSince } = state;
  return { ...state, statusSince: ours(statusSince), mutedUntil: ours(mutedUntil), waitingSince: ours(waitingSince) };
}

interface ListedAgent extends Pick<RemoteAgent, 'ref' | 'marks' | 'state'> {
  readonly name: string;
  readonly person: boolean;
  readonly hooked: boolean;
  readonly channels: readonly string[];
}

/** Replaces a machine's list of its agents. */
export function putRemoteAgents(store: Store, machine: string, agents: readonly ListedAgent[]): void {
  store.run('DELETE FROM remote_agents WHERE machine = ?', machine);
  const sql = `INSERT OR IGNORE INTO remote_agents (machine, key, name, ref, person, hooked, marks, channels, state)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`;
  for (const { name, ref, person, hooked, marks, channels, state } of agents) {
    const text = state && JSON.stringify(state);
    store.run(sql, machine, keyOf(name), name, ref, Number(person), Number(hooked), marks, channels.join(' '), text);
  }
}

/** Replaces what a machine has told of the files that its agents edited last. */
export function putLatestFiles(store: Store, machine: string, all: readonly { ref: string; files: string[] }[]): void {
  const byRef = Object.fromEntries(all.map(({ ref, files }) => [ref, files]));
  store.run('UPDATE machines SET files = ? WHERE name = ?', JSON.stringify(byRef), machine);
}

export type RemoteClone = Pick<RemoteAgent, 'machine' | 'marks'>;

/** A machine has a clone of a project once an agent has begun there. */
export function remoteClones(store: Store): RemoteClone[] {
  return store.all("SELECT DISTINCT machine, marks FROM remote_agents WHERE marks != '' ORDER BY machine, marks");
}

export const allRemoteAgents = (store: Store): RemoteAgent[] => select(store, 'TRUE');

export const remoteAgentsOn = (store: Store, machine: string): RemoteAgent[] => select(store, 'machine = ?', machine);

/** Those that were live when their machine was last heard. */
export const liveRemoteAgents = (store: Store): RemoteAgent[] => select(store, 'state IS NOT NULL');

export function remoteSubscribers(store: Store, channel: string): RemoteAgent[] {
  return select(store, "instr(' ' || channels || ' ', ?)", ` ${channel} `);
}

// A remote agent that sends or gets mail here has a stand-in in `agents`. Its key is no valid name, so that no command
// can speak as it.

const standInKey = (name: string): string => keyOf(name).replace(/@([^@]*)$/, ' at $1');

/** By `NAME@MACHINE`, if mail has passed between it and this machine. */
export function standInNamed(store: Store, name: string): Agent | undefined {
  return agentNamed(store, standInKey(name));
}

export function standInFor(store: Store, remote: Pick<RemoteAgent, 'bareName' | 'machine' | 'ref'>): Agent {
  const { bareName, machine, ref } = remote;
  const name = `${bareName}@${machine}`;
  const key = standInKey(name);
  const isCurrent = 'SELECT 1 FROM agents WHERE key = ? AND ref = ? AND seen_at > ?';
  if (!store.get(isCurrent, key, ref, store.host.now() - HOUR)) putStandIn(store, name, key, machine, ref);
  return agentNamed(store, key) as Agent;
}

/** Whom a stand-in stands for, under today's name. Nothing if its machine does not list it. */
export function remoteAgentOf(store: Store, standIn: Agent): RemoteAgent | undefined {
  const { machine, ref, bareName } = identityOf(store, standIn.id);
  const sql = 'machine = ?1 AND (ref = ?2 OR key = ?3) ORDER BY ref = ?2 DESC';
  return select(store, sql, machine, ref, keyOf(bareName))[0];
}

export function identityOf(store: Store, standInId: number): Pick<RemoteAgent, 'bareName' | 'machine' | 'ref'> {
  const { name, machine } = agentById(store, standInId);
  const { ref = '' } = store.get<{ ref: string }>('SELECT ref FROM agents WHERE id = ?', standInId) ?? {};
  return { bareName: name.replace(/@[^@]*$/, ''), machine: machine ?? '', ref };
}

export function assertLinked(store: Store, { name, machine }: Agent): void {
  if (machine && machineNamed(store, machine)?.unlinked !== 0)
    throw new InputError(`${machine} is no longer linked to this machine, so nothing was sent to ${name}`);
}

/** An agent that was live when its machine was last heard. Its `worktree` is a path there. */
export interface RemotePeer extends Omit<AgentState, 'status'> {
  /** `NAME@MACHINE` */
  readonly name: string;
  readonly machine: string;
  readonly status: AgentState['status'] | 'unreachable';
  readonly marks: string;
  /** The same for all agents of a project: the path of its clone here, or else a machine's name and the path there. */
  readonly projectKey: string;
}

export function remotePeers(store: Store): RemotePeer[] {
  if (!isLinked(store.host)) return [];
  const live = liveRemoteAgents(store);
  const sql = 'SELECT key AS ref, value AS files FROM machines, json_each(files)';
  const latestFiles = new Map(store.all<{ ref: string; files: string }>(sql).map(({ ref, files }) => [ref, files]));
  return live.flatMap(({ name, machine, ref, marks, isReachable, state }) => {
    if (!state) return [];
    // Clones are one project, and go by this machine's path if it has one.
    const [clone] = clonesOf(store, marks);
    const first = live.find((other) => !clone && isSameProject(marks, other.marks)) ?? { machine, state };
    const projectKey = clone ?? `${first.machine}:${first.state?.project}`;
    const mutedUntil = state.mutedUntil && state.mutedUntil > store.host.now() ? state.mutedUntil : null;
    const told = latestFiles.get(ref);
    const files: string[] = told ? JSON.parse(told) : state.files;
    const peer = { ...state, name, machine, marks, project: clone ?? state.project, projectKey, files, mutedUntil };
    return isReachable ? peer : silenced(peer, machineNamed(store, machine)?.heardAt ?? null);
  });
}

/** What it worked on is still worth knowing. How it stands now, nobody here can say. */
function silenced(peer: RemotePeer, heardAt: number | null): RemotePeer {
  return {
    ...peer,
    status: 'unreachable',
    statusSince: heardAt,
    mutedUntil: null,
    awaiting: null,
    reason: null,
    atLimit: false,
    limitUntil: null,
    contextPercent: null,
    stalled: false,
    waitingOn: [],
    waitingFor: [],
    waitingSince: null,
  };
}

/** The remote subscribers of each channel. */
export function remoteChannels(store: Store): { name: string; subscribers: string[] }[] {
  if (!isLinked(store.host)) return [];
  const sql = "SELECT name || '@' || machine AS name, channels FROM remote_agents ORDER BY machine, key";
  const subscribers = new Map<string, string[]>();
  for (const { name, channels } of store.all<{ name: string; channels: string }>(sql))
    for (const channel of channels.split(' ').filter(Boolean))
      subscribers.set(channel, [...(subscribers.get(channel) ?? []), name]);
  return [...subscribers].map(([name, subscribers]) => ({ name, subscribers }));
}

/** For a name that no agent here has, in a command that stays on this machine. */
export function refuseRemote(store: Store, name: string, advice: string): void {
  const remote = allRemoteAgents(store).find((one) => [one.name, one.bareName].map(keyOf).includes(keyOf(name)));
  if (remote) throw new InputError(`${remote.name} is on another machine: ${advice}`);
}
