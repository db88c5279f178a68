import { defer, EMPTY, filter, map, merge, Observable, type ObservableInput, Subject, Subscription, skip } from 'rxjs';
import { adaptivePoll } from '../operators/adaptive-poll.js';
import type { SensorContext } from './sensor.js';

/** One view's part in a poll. */
interface Reader<Reading, Ask> extends Pick<Source<Reading, Ask>, 'read'> {
  /** What this view needs of the next reading. */
  ask(): Ask;
  /** Returns whether it saw change. */
  take(reading: Reading): boolean;
  failed(error: unknown): void;
}

export interface Source<Reading, Ask> {
  read(asks: readonly Ask[]): ObservableInput<Reading>;
  readonly triggers?: ObservableInput<unknown>;
  readonly triggerGap?: number;
  /** The views that give the same name, and poll at the same pace, share their readings. */
  readonly shared?: string;
  /** What a view that joins starts from: by default a new reading, else the last or the next one. */
  readonly joins?: 'last' | 'next';
}

interface Poll<Reading, Ask> {
  readonly readers: Set<Reader<Reading, Ask>>;
  readonly again: Subject<void>;
  readonly running: Subscription;
  last?: { readonly reading: Reading };
}

// While every session is idle, nobody reads a line that wakes no one, so polls can be rarer.
export const SLOWER_AT_REST = 4;

/** Reads once for all of its readers, for as long as it has any. Each value of `rechecks` asks for one more reading. */
export function sharedPoll<Reading, Ask>(
  context: SensorContext,
  { triggers = EMPTY, triggerGap, shared, joins }: Source<Reading, Ask>,
  reader: Reader<Reading, Ask>,
  rechecks: Observable<unknown>,
): Observable<never> {
  const { settings, scheduler, sharedPolls, resting } = context;
  const polls = ((shared !== undefined && sharedPolls) || new Map()) as Map<string, Poll<Reading, Ask>>;
  const key = JSON.stringify([shared, settings.name, settings.interval, settings.minInterval, settings.quietPolls]);
  const restChanges = resting?.pipe(skip(1)) ?? EMPTY;
  const awakenings = restChanges.pipe(filter((rests) => !rests));
  const slowdown = (): number => (resting?.value ? SLOWER_AT_REST : 1);

  function readings(poll: Poll<Reading, Ask>): Observable<unknown> {
    function onError(error: unknown): void {
      for (const each of poll.readers) each.failed(error);
    }
    const once = defer(() => {
      const asked = new Set(poll.readers);
      // The oldest that is still there reads for all, since the worktree of one that has left may be gone.
      const [{ read } = reader] = asked;
      function handOut(reading: Reading): boolean {
        poll.last = joins === 'last' ? { reading } : undefined;
        return [...poll.readers].filter((each) => (joins || asked.has(each)) && each.take(reading)).length > 0;
      }
      return defer(() => read([...asked].map((each) => each.ask()))).pipe(map(handOut));
    });
    const prompts = merge(triggers, poll.again, awakenings);
    const pace = { ...settings, changed: Boolean, triggers: prompts, triggerGap, slowdown };
    return once.pipe(adaptivePoll({ ...pace, onError }, scheduler));
  }

  return new Observable((subscriber) => {
    const poll = polls.get(key) ?? { readers: new Set(), again: new Subject(), running: new Subscription() };
    polls.set(key, poll);
    poll.readers.add(reader);
    subscriber.add(rechecks.subscribe(() => poll.again.next()));
    if (poll.readers.size === 1) poll.running.add(readings(poll).subscribe());
    else if (poll.last) reader.take(poll.last.reading);
    else if (!joins) poll.again.next();
    return () => {
      poll.readers.delete(reader);
      if (poll.readers.size === 0 && polls.delete(key)) poll.running.unsubscribe();
    };
  });
}
