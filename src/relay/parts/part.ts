import type * as z from 'zod';
import type { Store } from '../../store/store.js';
import type { Context } from '../context.js';

/** A state that each machine shares with all the others, whole, whenever it changes. */
export interface Part<T = unknown> {
  readonly schema: z.ZodType<T>;
  /** This machine's. */
  read(context: Context): Promise<T>;
  /** Stores another's, inside a write transaction. */
  keep(store: Store, machine: string, value: T): void;
}
