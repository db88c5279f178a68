import type { Address } from '../mail/address.js';
import type { Recipient } from '../mail/send.js';
import type { Store } from '../store/store.js';
import { isReachable, machineNamed, marksOf, sharesMark } from './machines.js';
import { liveRemoteAgents, type RemoteAgent, remoteAgentOf, remoteSubscribers } from './remote-agents.js';

/** Those on other machines who will get a message, as far as is known here. */
export function remoteRecipients(store: Store, address: Address): Recipient[] {
  if ('channel' in address) return remoteSubscribers(store, address.channel).map(describe);
  if ('project' in address) return remoteMembers(store, marksOf(store, address.project)).map(describe);
  const { name, machine } = address.agent;
  if (!machine) return [];
  const remote = remoteAgentOf(store, address.agent);
  if (remote) return [describe(remote)];
  const known = machineNamed(store, machine);
  return [describe({ name, machine, isReachable: !!known && isReachable(known), isPerson: false, state: null })];
}

export function remoteMembers(store: Store, marks: string): RemoteAgent[] {
  return liveRemoteAgents(store).filter((agent) => sharesMark(marks, agent.marks));
}

function describe(remote: Pick<RemoteAgent, 'name' | 'machine' | 'isReachable' | 'isPerson' | 'state'>): Recipient {
  const { name, machine } = remote;
  const state = remote.isReachable ? remote.state : null;
  return {
    name,
    live: !!state,
    wakeBudgetSpent: !!state?.wakeBudgetSpent,
    ...(state?.wakeFailing && { wakeFailing: true }),
    ...(state?.cannotWake && { cannotWake: true }),
    ...(state?.mutedUntil && state.mutedUntil > Date.now() && { mutedUntil: state.mutedUntil }),
    machine,
    ...(remote.isPerson && { person: true }),
    ...(!remote.isReachable && { unreachable: true }),
  };
}
