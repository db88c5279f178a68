import {
  asyncScheduler,
  defer,
  EMPTY,
  from,
  ignoreElements,
  type MonoTypeOperatorFunction,
  merge,
  type ObservableInput,
  of,
  race,
  repeat,
  type SchedulerLike,
  Subject,
  take,
  tap,
  throttleTime,
  timer,
} from 'rxjs';
import { assertAmounts, reportFailure, timeLimit } from './failures.js';

/** Times are milliseconds. */
export interface AdaptivePollOptions<T> {
  /** The interval at rest. */
  readonly interval: number;
  /** Change halves the interval, down to this. Default: a quarter of `interval`. */
  readonly minInterval?: number;
  /** From this many quiet polls in a row, each one multiplies the interval by 1.5. Default 4. */
  readonly quietPolls?: number;
  /** Whether a poll saw change. By default, whether its value is not the previous one. */
  readonly changed?: (now: T, before: T) => boolean;
  /** Each value polls at once, at most twice a second. */
  readonly triggers?: ObservableInput<unknown>;
  /** @internal The least time between two triggers. */
  readonly triggerGap?: number;
  /** A poll that takes longer fails. Default 10,000. */
  readonly timeout?: number;
  /** @internal Multiplies the next interval. */
  readonly slowdown?: () => number;
  /** Hears of each failure. Polling goes on. */
  readonly onError?: (error: unknown) => void;
}

// A burst of triggers, as from a checkout, must not become a burst of polls.
const TRIGGER_GAP = 500;

/** Subscribes to the source again and again, never twice at a time, and emits the first value of each subscription. */
export function adaptivePoll<T>(
  options: AdaptivePollOptions<T>,
  scheduler: SchedulerLike = asyncScheduler,
): MonoTypeOperatorFunction<T> {
  const { interval: base, minInterval = base / 4, quietPolls = 4, timeout: limit = 10_000 } = options;
  const { changed = (now, before) => !Object.is(now, before), triggers = EMPTY, onError } = options;
  assertAmounts('adaptivePoll', { interval: base ?? Number.NaN, minInterval, quietPolls, timeout: limit });

  return (source) =>
    defer(() => {
      const pollNow = new Subject<void>();
      let triggered = false;
      let interval = base;
      let quiet = 0;
      let previous: { value: T } | undefined;

      function adapt(value: T): void {
        if (previous && changed(value, previous.value)) {
          quiet = 0;
          interval = Math.min(base, Math.max(minInterval, interval / 2));
        } else if (++quiet >= quietPolls) {
          interval = Math.min(base, interval * 1.5);
        }
        previous = { value };
      }

      const polls = defer(() => {
        triggered = false;
        return source;
      }).pipe(
        take(1),
        timeLimit(limit, `no answer in ${limit / 1000}s`, scheduler),
        tap(adapt),
        reportFailure(onError),
        repeat({
          delay: () => (triggered ? of(0) : race(timer(interval * (options.slowdown?.() ?? 1), scheduler), pollNow)),
        }),
      );

      const prompts = from(triggers).pipe(
        reportFailure(onError),
        throttleTime(options.triggerGap ?? TRIGGER_GAP, scheduler, { leading: true, trailing: true }),
        tap(() => {
          triggered = true;
          pollNow.next();
        }),
        ignoreElements(),
      );

      return merge(polls, prompts);
    });
}
