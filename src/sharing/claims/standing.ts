import { oneLine, shorten } from '../../../operators/text.js';
import { age } from '../../../streams/format.js';
import type { Store } from '../../store/store.js';
import { type Hold, recordedHolds, stands } from '../holds.js';

export interface Claim {
  readonly id: number;
  /** From the top of any worktree. */
  readonly glob: string;
  readonly agentId: number;
  readonly agent: string;
  readonly worktree: string;
  readonly note: string | null;
  readonly since: number;
  readonly until: number;
}

/** The project's claims that have not ended, the oldest first. */
export function claimsIn(store: Store, project: string | null): Claim[] {
  // An agent may hold hundreds, and they all end with its one session.
  const holders = new Map<string, boolean>();
  function isStanding(hold: Hold): boolean {
    if (Date.now() >= (hold.until ?? 0)) return false;
    const key = `${hold.agentId} ${hold.process}`;
    if (!holders.has(key)) holders.set(key, stands(store, hold));
    return !!holders.get(key);
  }
  return recordedHolds(store, { kind: 'claim', scope: project ?? '' })
    .filter(isStanding)
    .map(({ id, name: glob, agentId, agent, worktree, value: note, since, until }) => {
      return { id, glob, agentId, agent, worktree, note, since, until } as Claim;
    });
}

export const shown = (path: string): string => shorten(oneLine(path), 200);

/** `api (db/**, 40m left, note: "renumbering")` */
export function describeClaim({ agent, glob, note, until }: Claim): string {
  const quoted = note ? `, note: ${JSON.stringify(oneLine(note))}` : '';
  return `${agent} (${shown(glob)}, ${age(until - Date.now())} left${quoted})`;
}
