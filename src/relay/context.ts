import { Subject } from 'rxjs';
import { MINUTE } from '../../streams/sensor.js';
import { logFailure } from '../host/failure-log.js';
import type { Host } from '../host/host.js';
import type { Link } from '../machines/link-file.js';
import { MAX_ENTRIES } from '../machines/outbox.js';
import { relayState, updateRelay } from '../machines/relay-state.js';
import type { Store } from '../store/store.js';
import { ProjectMarks } from './project-marks.js';

/** What every part of the relay needs. */
export interface Context {
  readonly host: Host;
  readonly store: Store;
  readonly machine: string;
  readonly storeId: string;
  readonly projectMarks: ProjectMarks;
  readonly receipts: Receipts;
  /** When each project's watcher was last asked to survey its worktrees, on the monotonic clock. */
  readonly surveysAsked: Map<string, number>;
  /** The projects, with their marks, whose claims have been compared with those of other machines. */
  readonly knownClones: Set<string>;
  /** Writes to the failure log. A repeat within a minute is dropped. */
  log(message: string): void;
}

const MAX_LOGGED_A_MINUTE = 20;

export function contextOf(store: Store, { machine, machineId }: Pick<Link, 'machine' | 'machineId'>): Context {
  const { host } = store;
  updateRelay(store, { machine, machineId });
  const logged = new Set<string>();
  let since = host.monotonic();
  function log(message: string): void {
    if (host.monotonic() - since > MINUTE) {
      since = host.monotonic();
      logged.clear();
    }
    if (logged.has(message) || logged.size >= MAX_LOGGED_A_MINUTE) return;
    logged.add(message);
    logFailure(host, 'relay', message);
  }
  return {
    host,
    store,
    machine,
    storeId: relayState(store)?.storeId ?? '',
    projectMarks: new ProjectMarks(store),
    receipts: new Receipts(host),
    surveysAsked: new Map(),
    knownClones: new Set(),
    log,
  };
}

/** Names a local agent to other machines, whatever it is renamed to. */
export const refOf = ({ storeId }: Context, agentId: number): string => `${storeId}.${agentId}`;

/** The receipts that this machine owes. One that is lost with the process costs a resend, which is answered anew. */
export class Receipts {
  readonly added = new Subject<void>();
  readonly #owed = new Map<string, { readonly since: number; readonly ids: string[] }>();

  constructor(readonly host: Host) {}

  add(machine: string, ids: readonly string[]): void {
    if (ids.length === 0) return;
    const debt = this.#owed.get(machine) ?? { since: this.host.monotonic(), ids: [] };
    debt.ids.push(...ids);
    this.#owed.set(machine, debt);
    this.added.next();
  }

  /** The machines that are owed a whole packet of them, or one that is at least so old. */
  creditors(age: number): string[] {
    const dueSince = this.host.monotonic() - age;
    return [...this.#owed].flatMap(([name, { since, ids }]) =>
      since <= dueSince || ids.length >= MAX_ENTRIES ? name : [],
    );
  }

  /** Takes as many receipts as a packet holds. */
  take(machine: string): string[] {
    const owed = this.#owed.get(machine)?.ids ?? [];
    const taken = owed.splice(0, MAX_ENTRIES);
    if (owed.length === 0) this.#owed.delete(machine);
    return taken;
  }
}
