import {
  catchError,
  concat,
  concatMap,
  defer,
  EMPTY,
  filter,
  from,
  map,
  merge,
  type Observable,
  type ObservableInput,
  type OperatorFunction,
  of,
  ReplaySubject,
  switchMap,
  tap,
  timer,
} from 'rxjs';
import { adaptivePoll } from '../operators/adaptive-poll.js';
import type { Observation } from '../operators/observation.js';
import { messageOf } from './format.js';
import type { SensorContext } from './sensor.js';

export interface Step<State, Found = Observation> {
  readonly state: State;
  readonly found: readonly Found[];
  /** Whether to poll sooner. By default, whether anything was found. */
  readonly changed?: boolean;
  /** Asks for one extra poll after this many milliseconds. */
  readonly recheckIn?: number;
}

/** A sensor's two halves: a port that takes a reading, and a pure comparison with what it remembers. */
interface Polling<Reading, State, Found> {
  read(state: State | undefined): ObservableInput<Reading>;
  step(state: State | undefined, reading: Reading, now: number): Step<State, Found>;
  readonly triggers?: ObservableInput<unknown>;
  /** Starts from the state that `checkpointed` last saved. */
  readonly resume?: boolean;
}

export function poll<Reading, State, Found = Observation>(
  context: SensorContext,
  { read, step, triggers = EMPTY, resume }: Polling<Reading, State, Found>,
): Observable<Step<State, Found>> {
  const { settings, scheduler, health } = context;
  return defer(() => {
    let state = resume ? (context.checkpoint.load() as State | undefined) : undefined;
    // The first poll may ask for one before anything listens.
    const rechecks = new ReplaySubject<number>(1);
    const changes = from(context.triggers ? triggers : EMPTY).pipe(
      catchError((error) => {
        context.warn(`its trigger failed (${messageOf(error)}); polling goes on`);
        return EMPTY;
      }),
    );

    function advance(reading: Reading): Step<State, Found> {
      const before = state;
      // Should the step throw, the next poll starts afresh instead of failing on the same state for ever.
      state = undefined;
      const next = step(before, reading, scheduler.now());
      state = next.state;
      return next;
    }

    return defer(() => read(state)).pipe(
      map(advance),
      adaptivePoll(
        {
          ...settings,
          changed: ({ changed, found }) => changed ?? found.length > 0,
          triggers: merge(changes, rechecks.pipe(switchMap((delay) => timer(delay, scheduler)))),
          onError: health.failed,
        },
        scheduler,
      ),
      tap(({ recheckIn }) => {
        health.ok();
        if (recheckIn !== undefined) rechecks.next(recheckIn);
      }),
    );
  });
}

export function findings(): OperatorFunction<Step<unknown>, readonly Observation[]> {
  return (steps) =>
    steps.pipe(
      map(({ found }) => found),
      filter((found) => found.length > 0),
    );
}

/** As `findings`, and saves the state after them: a crash in between repeats a line, where the reverse would lose it. */
export function checkpointed({ checkpoint }: SensorContext): OperatorFunction<Step<unknown>, readonly Observation[]> {
  return concatMap((step) =>
    concat(
      of(step).pipe(findings()),
      defer(() => {
        checkpoint.save(step.state);
        return EMPTY;
      }),
    ),
  );
}
