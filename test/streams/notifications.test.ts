import { interval, NEVER, of, take, throwError, timer } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { notifyInBursts } from '../../streams/notifications.js';
import { MINUTE, marbles, record, SECOND } from '../support/marbles.ts';

/** Needs arise at the given times, in a store that all the watchers share. Each looks once a second. */
function play(arising, { notifier = () => of(0), watchers = [0], looks = Infinity, lastAt = -Infinity } = {}) {
  const [told, failures] = [[], []];
  let left = Object.entries(arising);
  marbles(({ scheduler }) => {
    const due = () => left.filter(([, at]) => at <= scheduler.now());
    const port = {
      untold: () => (due().length > 0 ? { lastAt } : undefined),
      tell() {
        const names = due().map(([name]) => name);
        if (names.length === 0) return of(0);
        [left, lastAt] = [left.filter(([name]) => !names.includes(name)), scheduler.now()];
        told.push([scheduler.now(), names.join('')]);
        return notifier(names);
      },
      onFailure: (message) => failures.push([scheduler.now(), message]),
    };
    for (const offset of watchers)
      timer(offset, SECOND)
        .pipe(take(Math.min(looks, 120)), notifyInBursts(port))
        .subscribe();
  });
  return { told, failures };
}

describe('notifyInBursts', () => {
  it('gathers what arises together, and tells it once', () => {
    expect(play({ a: 0, b: 400, c: 1400 }).told).toEqual([[1500, 'abc']]);
  });

  it('leaves ten seconds between notifications, and loses nothing that arises meanwhile', () => {
    expect(play({ a: 0, b: 2000, c: 11_000, d: MINUTE }).told).toEqual([
      [1500, 'a'],
      [11_500, 'bc'],
      [61_500, 'd'],
    ]);
  });

  it('keeps to that across watchers', () => {
    expect(play({ a: 0, b: 2000, c: 5000 }, { watchers: [0, 300] }).told).toEqual([
      [1500, 'a'],
      [11_500, 'bc'],
    ]);
  });

  it('waits no longer than the gap after the clock was set back', () => {
    expect(play({ a: 0 }, { lastAt: 60 * MINUTE }).told).toEqual([[10_000, 'a']]);
  });

  it('gives the notification that is under way when the looks end', () => {
    expect(play({ a: 0 }, { looks: 1 }).told).toEqual([[1500, 'a']]);
  });

  it.each([
    ['hangs', NEVER, [11_500, 'the notifier did not end within 10 s, and was stopped']],
    ['fails', throwError(() => new Error('no bus')), [1500, 'no bus']],
  ])('reports a notifier that %s, and goes on', (_, outcome, failure) => {
    const { told, failures } = play({ a: 0, b: 5000 }, { notifier: ([name]) => (name === 'a' ? outcome : of(0)) });
    expect(told.map(([, names]) => names)).toEqual(['a', 'b']);
    expect(failures).toEqual([failure]);
  });

  it('survives a store that cannot be read', () => {
    const failures = [];
    const untold = () => {
      throw new Error('busy');
    };
    const port = { untold, tell: () => NEVER, onFailure: (message) => failures.push(message) };
    expect(record(() => interval(SECOND).pipe(take(2), notifyInBursts(port)))).toEqual([]);
    expect(failures).toEqual(['busy', 'busy']);
  });
});
