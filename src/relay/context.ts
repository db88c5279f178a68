import type { Store } from '../store/store.js';
import type { ProjectMarks } from './project-marks.js';

/** What every part of the relay needs. */
export interface Context {
  readonly store: Store;
  readonly machine: string;
  readonly storeId: string;
  readonly projectMarks: ProjectMarks;
  /** To the failure log. A repeat within a minute is dropped. */
  log(message: string): void;
}

/** Names a local agent to other machines, whatever it is renamed to. */
export const refOf = ({ storeId }: Pick<Context, 'storeId'>, agentId: number): string => `${storeId}.${agentId}`;
