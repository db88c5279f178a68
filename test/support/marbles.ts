import { from, map, mergeMap, NEVER, takeUntil, timer } from 'rxjs';
import { TestScheduler } from 'rxjs/testing';
import { expect } from 'vitest';

export const SECOND = 1000;
export const MINUTE = 60_000;

export function marbles(run) {
  const scheduler = new TestScheduler((actual, expected) => expect(actual).toEqual(expected));
  scheduler.run((helpers) => run({ ...helpers, scheduler }));
}

/** Runs a stream for `duration` of virtual time and returns its values as [time, value]. */
export function record(create, duration = 24 * 60 * MINUTE) {
  const seen = [];
  marbles(({ scheduler }) => {
    create(scheduler)
      .pipe(takeUntil(timer(duration)))
      .subscribe({
        next: (value) => seen.push([scheduler.now(), value]),
        error: (error) => seen.push(['error', error]),
      });
  });
  return seen;
}

/** Emits each [time, value] at its time, and never completes. */
export function timeline(entries) {
  return from([...entries.map(([time, value]) => timer(time).pipe(map(() => value))), NEVER]).pipe(
    mergeMap((entry) => entry),
  );
}
