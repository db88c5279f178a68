import { from, map, type ObservableInput } from 'rxjs';
import { type Observation, withdrawal } from '../../operators/observation.js';
import { polledSensor, type Step } from '../polling.js';
import { MINUTE, SECOND, type Sensor, type SensorDeclaration } from '../sensor.js';

export const MEMORY: SensorDeclaration = {
  name: 'memory',
  description: 'free memory, and who uses the most',
  lane: 'message',
  threshold: 2,
  interval: 30 * SECOND,
  minInterval: 30 * SECOND,
  quietPolls: 1,
  waiting: { expires: { after: 30 * MINUTE, reason: 'its figures are out of date' } },
};

/** The machine's memory, or a cgroup's. Sizes are bytes. */
interface Pool {
  readonly total: number;
  readonly available: number;
}

export interface LargeProcess {
  readonly pid: number;
  readonly program: string;
  readonly memory: number;
  readonly owner?: { readonly agentId: number; readonly name: string; readonly hasEnded: boolean };
}

/** It lasts from when memory runs low until it has recovered. */
export interface Shortage {
  readonly id: number;
  /** As they were when it began, the largest first. */
  readonly largest: readonly LargeProcess[];
}

/** The shortages are those of all watchers. */
interface MemoryPort<P extends Pool> {
  readonly agentId: number;
  /** The lines go to the person, who hears of everybody's processes. */
  readonly isPerson?: boolean;
  pools(): ObservableInput<readonly P[]>;
  ongoing(pool: P): Shortage | undefined;
  begin(pool: P): Shortage;
  end(pool: P): void;
  isRunning(pid: number): boolean;
}

const LOW = 0.1;
// Memory that hovers around the first mark would otherwise be told of again and again.
const RECOVERED = 0.15;
const MAGNITUDE = 5;

type Reading = readonly (Shortage & { readonly pool: Pool })[];

interface State {
  /** The shortages that the agent has been told of. */
  readonly told: readonly number[];
}

const isLow = ({ available, total }: Pool): boolean => available < total * LOW;
const keyOf = (id: number): string => `shortage ${id}`;

export function memorySensor<P extends Pool>(port: MemoryPort<P>): Sensor {
  function shortageOf(pool: P): Reading {
    if (pool.available >= pool.total * RECOVERED) {
      port.end(pool);
      return [];
    }
    const shortage = port.ongoing(pool) ?? (isLow(pool) ? port.begin(pool) : undefined);
    return shortage ? [{ ...shortage, pool }] : [];
  }

  function textFor({ pool, largest }: Reading[number]): string | undefined {
    if (port.isPerson) return shortageText(pool, largest);
    const own = largest.filter(({ pid, owner }) => owner?.agentId === port.agentId && port.isRunning(pid));
    if (own.length === 0) return undefined;
    const listed = own.map(({ program, pid, memory }) => `${program} (pid ${pid}, ${sizeText(memory)})`).join(', ');
    // It may be a server that the client has started for its own tools.
    return `${freeText(pool)}. Among the largest processes, your session runs ${listed}. Stop any that you started and no longer need`;
  }

  function step({ told }: State = { told: [] }, shortages: Reading): Step<State> {
    const over = told.filter((id) => !shortages.some((shortage) => shortage.id === id));
    const news = shortages.filter(({ id, pool }) => !told.includes(id) && isLow(pool));
    const lines = news.flatMap((shortage): Observation[] => {
      const text = textFor(shortage);
      return text ? [{ magnitude: MAGNITUDE, text, key: keyOf(shortage.id) }] : [];
    });
    return {
      state: { told: [...told.filter((id) => !over.includes(id)), ...news.map(({ id }) => id)] },
      found: [...over.map(keyOf).map(withdrawal), ...lines],
    };
  }

  return polledSensor<Reading, State>(MEMORY, () => ({
    shared: 'memory',
    read: () => from(port.pools()).pipe(map((pools: readonly P[]) => pools.flatMap(shortageOf))),
    step,
    resume: true,
  }));
}

/** What the person is told. */
export function shortageText(pool: Pool, largest: readonly LargeProcess[]): string {
  const listed = largest.slice(0, 3).map(({ program, memory, owner }) => {
    const whose = owner ? ` (${owner.hasEnded ? 'left by ' : ''}${owner.name})` : '';
    return `${program} ${sizeText(memory)}${whose}`;
  });
  return listed.length > 0 ? `${freeText(pool)}. Largest: ${listed.join(', ')}` : freeText(pool);
}

const freeText = ({ available, total }: Pool): string =>
  `only ${sizeText(available)} of ${sizeText(total)} of memory is free`;

/** `340 MB`, `1.2 GB`, `16 GB` */
export function sizeText(bytes: number): string {
  const megabytes = Math.round(bytes / 2 ** 20);
  return megabytes < 1000 ? `${megabytes} MB` : `${Number((megabytes / 1024).toFixed(1))} GB`;
}
