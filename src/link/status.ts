import { isHeld } from '../store/leases.js';
import type { Store } from '../store/store.js';
import { pidOf } from '../system/process-identity.js';
import { readLink } from './link-file.js';
import { allMachines, isReachable } from './machines.js';
import { relayState } from './relay-state.js';
import { liveRemoteAgents } from './remote-agents.js';

export interface MachineStatus {
  readonly name: string;
  readonly state: 'reachable' | 'unreachable' | 'unlinked';
  readonly heardAt: number | null;
  /** The agents that were live there. */
  readonly agents: number;
  /** The messages that it has not confirmed. */
  readonly waiting: number;
}

/** It holds no secret. */
export interface LinkStatus {
  readonly linked: boolean;
  readonly state: 'connected' | 'disconnected' | 'unlinked';
  readonly problem: string | null;
  readonly url: string | null;
  readonly machine: string | null;
  readonly tls: boolean;
  /** Of the relay, if it runs. */
  readonly pid: number | null;
  readonly machines: readonly MachineStatus[];
  readonly waiting: number;
}

export function linkStatus(store: Store): LinkStatus {
  const [link, relay] = [readLink(), relayState(store)];
  const running = link && isHeld(relay) ? relay : undefined;
  const machines = store.read(() => machineStatuses(store));
  const isConnected = running?.connected === 1;
  const cause = running ? (running.problem ?? 'the relay is starting') : 'the relay is not running';
  return {
    linked: !!link,
    state: link ? (isConnected ? 'connected' : 'disconnected') : 'unlinked',
    problem: link && !isConnected ? cause : null,
    url: link?.urls.join(',') ?? null,
    machine: link?.machine ?? null,
    tls: link?.tls ?? false,
    pid: running ? pidOf(running.process) : null,
    machines,
    waiting: machines.reduce((sum, { waiting }) => sum + waiting, 0),
  };
}

/** One that has unlinked is listed only while something waits for it. */
export function machineStatuses(store: Store): MachineStatus[] {
  const live = liveRemoteAgents(store);
  return allMachines(store)
    .map((machine): MachineStatus => {
      const { name, heardAt, unlinked } = machine;
      return {
        name,
        state: unlinked ? 'unlinked' : isReachable(machine) ? 'reachable' : 'unreachable',
        heardAt,
        agents: live.filter((agent) => agent.machine === name).length,
        waiting: waitingFor(store, name),
      };
    })
    .filter(({ state, waiting }) => state !== 'unlinked' || waiting > 0);
}

/** With the mail to its agents that the relay has yet to collect. */
function waitingFor(store: Store, machine: string): number {
  return store.count(
    `SELECT (SELECT count(*) FROM outbox WHERE machine = ?1 AND kind = 'mail') +
     (SELECT count(*) FROM deliveries INDEXED BY deliveries_by_message CROSS JOIN agents ON id = agent_id
      WHERE message_id > (SELECT position FROM relay) AND machine = ?1)`,
    machine,
  );
}
