import { describe, expect, it } from 'vitest';
import { refractory } from '../../operators/refractory.js';
import { MINUTE, marbles, record, SECOND, timeline } from '../support/marbles.js';

const seen = (magnitude, text = `at ${magnitude}`, more = {}) => ({ magnitude, text, ...more });
const released = (magnitude, ...observations) => ({ sensor: 'sensor', magnitude, observations });
const run = (entries, options = {}) =>
  record(() => timeline(entries).pipe(refractory(options))).map(([time, { magnitude, observations }]) => [
    time,
    magnitude,
    observations.map(({ text }) => text),
  ]);
const threeFires = [0, 1, 2].map((minute) => [minute * MINUTE, seen(3)]);

describe('refractory', () => {
  it('adds magnitudes up to the threshold', () =>
    marbles(({ hot, expectObservable }) => {
      const [a, b] = [seen(1, 'a'), seen(1.5, 'b')];
      const source = hot('-a--b--|', { a, b });
      const expected = '  ----x--|';
      expectObservable(source.pipe(refractory())).toBe(expected, { x: released(2.5, a, b) });
    }));

  it('releases nothing for 60 s after a fire, and then with no further input', () =>
    marbles(({ hot, expectObservable }) => {
      const [a, b] = [seen(3, 'a'), seen(3, 'b')];
      const source = hot('a 999ms   b', { a, b });
      const expected = '  x 59999ms y';
      expectObservable(source.pipe(refractory())).toBe(expected, { x: released(3, a), y: released(3, b) });
    }));

  it('does not count a release under 3 as a fire', () => {
    expect(run([0, 1].map((time) => [time, seen(2)])).map(([time]) => time)).toEqual([0, 1]);
  });

  it('weighs one poll together', () => {
    expect(run([[0, [seen(2, 'a'), seen(1, 'b')]]])).toEqual([[0, 3, ['a', 'b']]]);
  });

  it('adds only the largest ambient observation', () => {
    const chatter = ['a', 'b', 'c'].map((text) => seen(2, text, { ambient: true }));
    expect(run([[0, [...chatter, seen(0.5, 'd')]]])).toEqual([[0, 2.5, ['a', 'b', 'c', 'd']]]);
  });

  it('prints identical texts once, in the place of the latest', () => {
    expect(run([[0, [seen(1, 'a'), seen(1, 'b'), seen(1, 'a')]]])).toEqual([[0, 3, ['b', 'a']]]);
  });

  it('folds the weakest into a count at 50 lines', () => {
    const weak = Array.from({ length: 70 }, (_, i) => seen(0.1, `weak ${i}`));
    const [[, sum, lines]] = run([[0, [seen(1, 'strong'), ...weak]]]);
    expect([sum, lines.length, lines[0], lines[49]]).toEqual([
      8,
      50,
      'strong',
      'and 22 weaker event(s): see attend log',
    ]);
  });

  it('lets each line under the threshold leave as quiet after its 10 minutes', () => {
    const entries = [0, 1].map((minute) => [minute * MINUTE, seen(2, `m${minute}`)]);
    expect(run(entries, { threshold: 5 })).toEqual([
      [10 * MINUTE, 0, ['m0']],
      [11 * MINUTE, 0, ['m1']],
    ]);
  });

  it('raises the bar after three fires, and releases when it has come down to the sum', () => {
    // 2 × (1 + 1.25 × 0.5^(t / 394.7 s)) = 3 at t = 521.8 s
    const [time] = run([...threeFires, [3 * MINUTE, seen(3)]])[3];
    expect((time - 2 * MINUTE) / SECOND).toBeCloseTo(521.8, 1);
  });

  it('lets a sum above the raised bar through after the 60 s', () => {
    expect(run([...threeFires, [2 * MINUTE + 1, seen(4.5)]])[3][0]).toBe(3 * MINUTE);
  });

  it('drops the bar to the threshold when fewer than three fires are live', () => {
    expect(run([...threeFires, [3 * MINUTE, seen(2)]])[3][0] / SECOND).toBeCloseTo(2622.5, 1);
  });

  it('gives up what it holds before it completes', () =>
    marbles(({ hot, expectObservable }) => {
      const a = seen(1);
      expectObservable(hot('-a-|', { a }).pipe(refractory())).toBe('---(x|)', { x: released(0, a) });
    }));

  it('passes on an empty source and an error, and stops at unsubscribe', () =>
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      expectObservable(cold('-|').pipe(refractory())).toBe('-|');
      expectObservable(cold('-#').pipe(refractory())).toBe('-#');
      const source = cold('a', { a: seen(1) });
      expectObservable(source.pipe(refractory()), '--!').toBe('');
      expectSubscriptions(source.subscriptions).toBe('^-!');
    }));
});
