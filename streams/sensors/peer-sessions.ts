import type { Observation } from '../../operators/observation.js';

export interface Peer {
  readonly key: string;
  readonly name: string;
  readonly harness: string | null;
  /** Its folder, as it is shown. */
  readonly where: string;
  readonly sameProject: boolean;
  readonly status: string;
  readonly contextPercent?: number;
}

const CROWDED = 80;

/** All ambient: peers coming and going must never add up to an interruption. */
export function peerChanges(before: readonly Peer[], now: readonly Peer[]): Observation[] {
  const earlier = new Map(before.map((peer) => [peer.key, peer]));
  const present = new Set(now.map(({ key }) => key));
  const lines = [
    ...now.flatMap((peer) => changesOf(earlier.get(peer.key), peer)),
    ...before
      .filter(({ key }) => !present.has(key))
      .map(({ name, sameProject }): [number, string] => [sameProject ? 2 : 0.5, `peer session exited: ${name}`]),
  ];
  return lines.map(([magnitude, text]) => ({ magnitude, text, ambient: true }));
}

function changesOf(before: Peer | undefined, now: Peer): [number, string][] {
  const { name, harness, where, sameProject, status, contextPercent = 0 } = now;
  if (!before)
    return [[sameProject ? 3 : 1, `peer session started: ${name} (${harness ? `${harness}, ` : ''}${where})`]];
  const changes: [number, string][] = [];
  if (!sameProject) return changes;
  if (status !== before.status) changes.push([1.5, `peer ${name} is now ${status}`]);
  if (contextPercent >= CROWDED && (before.contextPercent ?? 0) < CROWDED) {
    changes.push([2, `peer ${name} crossed ${CROWDED}% context`]);
  }
  return changes;
}
