import { OPEN } from '../../streams/message.js';
import { ambiguous, isCalled, splitAddress } from '../agents/addresses.js';
import { type Agent, addressOf, agentIn, agentNamed, agentsMeant, localNames } from '../agents/agents.js';
import { keyOf } from '../agents/names.js';
import { meansPerson, thePerson, USER } from '../agents/person.js';
import { currentFolder } from '../host/current-folder.js';
import { expandPath } from '../host/paths.js';
import { marksOf } from '../machines/machines.js';
import { isSameProject } from '../machines/marks.js';
import { relayState } from '../machines/relay-state.js';
import { allRemoteAgents, type RemoteAgent, remoteAgentsOn, standInFor } from '../machines/remote-agents.js';
import { followRename } from '../store/projects.js';
import type { Store } from '../store/store.js';
import { InputError } from '../system/errors.js';
import { statOf } from '../system/files.js';
import { nearest } from '../system/nearest.js';
import { locate } from '../system/place.js';
import { channelName } from './channels.js';

export type Address =
  | { readonly agent: Agent }
  | { readonly project: string }
  /** With a scope, it is that project's #open. Any other channel spans all projects. */
  | { readonly channel: string; readonly scope?: string };

export interface AddressOptions {
  /** An agent's name, `PROJECT:NAME`, `NAME@MACHINE`, `user` for the person, or the path of a project. */
  readonly to?: string;
  readonly channel?: string;
  /** Writes to #open in every project, and not only in the sender's. */
  readonly allProjects?: boolean;
}

/** With neither a recipient nor a channel, a message goes to #open in the sender's project. */
export function resolveAddress(store: Store, options: AddressOptions, project: string, cwd?: string): Address {
  const { to, channel: given, allProjects } = options;
  if (to !== undefined && given !== undefined) throw new InputError('give --to or --channel, not both');
  if (to === undefined || to.startsWith('#')) {
    const channel = channelName(to ?? given ?? OPEN);
    return channel === OPEN && !allProjects ? { channel, scope: project } : { channel };
  }
  if (allProjects) throw new InputError('give --to or --all-projects, not both');
  const isPath = (to.includes('/') && agentsMeant(store, to, project).length === 0) || /^\.\.?$/.test(to);
  if (!isPath) return { agent: recipientNamed(store, to, project) };
  const folder = expandPath(store.host, to, /^[/~]/.test(to) ? '/' : (cwd ?? currentFolder(store.host)));
  if (!statOf(folder)?.isDirectory())
    throw new InputError(`there is no folder ${folder}: give a project's path or an agent's name`);
  const place = locate(folder);
  followRename(store, place);
  return { project: place.project };
}

/** The agent of that name in the caller's project, on this machine or else on another. Else the only one anywhere. */
export function recipientNamed(store: Store, name: string, project: string | null = null): Agent {
  if (meansPerson(store.host, name)) return thePerson(store);
  const own = agentIn(store, name, project);
  if (own) return own;
  const remote = remoteAgentsMeant(store, name);
  const elsewhere = agentsMeant(store, name, project);
  const hasNamesakes = elsewhere.length + remote.length > 1;
  const inClones = hasNamesakes ? remote.filter(({ marks }) => isSameProject(marksOf(store, project), marks)) : [];
  const [here, there] = inClones.length > 0 ? [[], inClones] : [elsewhere, remote];
  if (here.length + there.length > 1)
    throw ambiguous(name, [...here.map((agent) => addressOf(store, agent)), ...there.map((agent) => agent.name)]);
  if (here[0]) return here[0];
  if (there[0]) return standInFor(store, there[0]);
  const [, bare = '', machine] = AT_MACHINE.exec(name) ?? [];
  // Agents on other machines call this one's by their full names, and pass those on.
  const isHere = machine && keyOf(machine) === relayState(store)?.machine;
  const local = isHere && (meansPerson(store.host, bare) ? thePerson(store) : agentNamed(store, bare, project));
  if (local) return local;
  const names = [...localNames(store), ...allRemoteAgents(store).map(({ name }) => name)];
  const got = JSON.stringify(name.slice(0, 80));
  throw new InputError(`no agent is named ${got}, so nothing was sent; ${suggestNames(name, names)}`);
}

const AT_MACHINE = /^(.+)@([^@]+)$/;

/** A machine lists an agent by its name, or by its address if it has a namesake there. Either finds it. */
export function remoteAgentsMeant(store: Store, text: string): RemoteAgent[] {
  const [, bare = '', machine] = AT_MACHINE.exec(keyOf(text)) ?? [];
  const there = machine ? remoteAgentsOn(store, machine) : [];
  const onMachine = there.filter((one) => (bare === USER ? one.isPerson : isNamed(one, bare)));
  return onMachine.length > 0 ? onMachine : allRemoteAgents(store).filter((one) => isNamed(one, keyOf(text)));
}

function isNamed({ bareName, state }: RemoteAgent, key: string): boolean {
  const listed = keyOf(bareName);
  if (listed === key || splitAddress(listed)?.name === key) return true;
  const address = splitAddress(key);
  return address?.name === listed && !!state && isCalled(state.project, address.project);
}

export function suggestNames(name: string, names: readonly string[]): string {
  const near = nearest(name, [...new Set(names)]).slice(0, 5);
  return near.length > 0 ? `did you mean ${near.join(' or ')}?` : 'attend peers lists those that are live';
}
