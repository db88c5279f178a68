import { auditTime, bufferCount, connect, groupBy, map, mergeMap, type OperatorFunction, window } from 'rxjs';
import { MAX_ENTRIES } from './wire.js';

/** An entry that is now on this machine's disk. */
export interface Taken {
  readonly from: string;
  readonly id: string;
}

// Nobody waits for a receipt, and one for each packet would double the traffic.
const GATHER_FOR = 400;

/** One receipt a machine for all that has come in a short while. */
export function gatherReceipts(): OperatorFunction<Taken, { to: string; taken: string[] }> {
  return connect((all) =>
    all.pipe(
      window(all.pipe(auditTime(GATHER_FOR))),
      mergeMap((some) => some.pipe(groupBy(({ from }) => from))),
      mergeMap((group) =>
        group.pipe(
          bufferCount(MAX_ENTRIES),
          map((entries) => ({ to: group.key, taken: entries.map(({ id }) => id) })),
        ),
      ),
    ),
  );
}
