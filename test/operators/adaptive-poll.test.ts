import { defer, map, NEVER, of, throwError, timer } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { adaptivePoll } from '../../operators/adaptive-poll.js';
import { marbles, record, SECOND, timeline } from '../support/marbles.js';

const git = { interval: 30 * SECOND, minInterval: 10 * SECOND, quietPolls: 4 };
const times = (seen) => seen.map(([time]) => time);
const readings = (...values) => defer(() => of(values.length > 1 ? values.shift() : values[0]));

describe('adaptivePoll', () => {
  it('polls at once, then at the interval', () =>
    marbles(({ expectObservable }) => {
      expectObservable(of('a').pipe(adaptivePoll(git)), '61s !').toBe('a 29999ms a 29999ms a');
    }));

  it('halves on change down to the minimum, and slows by 1.5 from the fourth quiet poll', () => {
    const seen = times(record(() => readings(0, 1, 2, 3).pipe(adaptivePoll(git)), 200 * SECOND));
    const gaps = seen.slice(1).map((time, i) => (time - seen[i]) / SECOND);
    expect(gaps).toEqual([30, 15, 10, 10, 10, 10, 10, 15, 22.5, 30, 30]);
  });

  it('polls at once on a trigger and starts the timer again', () =>
    marbles(({ expectObservable, hot }) => {
      const polled = of('a').pipe(adaptivePoll({ ...git, triggers: hot('5s t') }));
      expectObservable(polled, '36s !').toBe('a 4999ms a 29999ms a');
    }));

  it('answers a storm with two polls a second and one after its end', () => {
    const storm = timeline(Array.from({ length: 120 }, (_, i) => [1000 + i * 10, i]));
    const seen = record(() => of(1).pipe(adaptivePoll({ ...git, triggers: storm })), 20 * SECOND);
    expect(times(seen)).toEqual([0, 1000, 1500, 2000, 2500]);
  });

  it('never overlaps: a trigger during a poll polls right after it', () =>
    marbles(({ cold, hot, expectObservable, expectSubscriptions }) => {
      const read = cold('3s a');
      expectObservable(read.pipe(adaptivePoll({ ...git, triggers: hot('1s t') })), '10s !').toBe('3s a 2999ms a');
      expectSubscriptions(read.subscriptions).toBe(['^ 2999ms !', '3s ^ 2999ms !']);
    }));

  it('reports a failure and a poll past 10 s, and goes on', () => {
    const errors = [];
    const reads = [throwError(() => new Error('boom')), NEVER, timer(1).pipe(map(() => 'a'))];
    const polled = defer(() => reads.shift()).pipe(adaptivePoll({ ...git, onError: (e) => errors.push(e.message) }));
    expect(record(() => polled, 80 * SECOND)).toEqual([[70_001, 'a']]);
    expect(errors).toEqual(['boom', 'no answer in 10s']);
  });

  it('goes on when a read is empty or the triggers fail', () =>
    marbles(({ cold, expectObservable }) => {
      const reads = [cold('|'), cold('a')];
      const polled = defer(() => reads.shift()).pipe(adaptivePoll({ ...git, triggers: cold('-#') }));
      expectObservable(polled, '31s !').toBe('30s a');
    }));

  it('lets go of the read and the triggers on unsubscribe', () =>
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const [read, triggers] = [cold('5s a'), cold('-')];
      expectObservable(read.pipe(adaptivePoll({ ...git, triggers })), '1s !').toBe('');
      expectSubscriptions(read.subscriptions).toBe('^ 999ms !');
      expectSubscriptions(triggers.subscriptions).toBe('^ 999ms !');
    }));
});
