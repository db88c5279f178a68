import { finalize, map, NEVER, of, throwError, timer } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { poll } from '../../streams/polling.js';
import { marbles } from '../support/marbles.js';

const SETTINGS = { name: 'clock', interval: 4, minInterval: 4, quietPolls: 1 };

/** Each view is [when it listens, what it sees, its options]. Readings count up from 0. Returns what each one asked. */
function share(views, { read = of, ...source } = {}) {
  const [reads, failures, sharedPolls] = [[], [], new Map()];
  marbles(({ scheduler, expectObservable }) => {
    for (const [view, [listens, sees, { settings = SETTINGS, failsAt, ...own } = {}]] of views.entries()) {
      const health = { ok() {}, failed: () => failures.push(view) };
      const steps = poll(
        { settings, scheduler, sharedPolls, health, triggers: true },
        {
          shared: 'here',
          ask: () => view,
          read: (asks) => read(`${reads.push(asks) - 1}`),
          step(_, reading) {
            if (reading === failsAt) throw new Error('bad state');
            return { state: reading, found: [] };
          },
          ...source,
          ...own,
        },
      );
      expectObservable(steps.pipe(map(({ state }) => state)), listens).toBe(sees);
    }
  });
  return { reads: reads.map((asks) => asks.join('')), failures, left: sharedPolls.size };
}

describe('sharedPoll', () => {
  const FIRST = '^---------!';
  const LATER = '--^-------!';

  it('reads once for all its views, and gives a latecomer the last reading', () => {
    const views = [
      [FIRST, '0---1---2'],
      [LATER, '--0-1---2'],
      [LATER, '--0-1---2'],
    ];
    expect(share(views, { joins: 'last' })).toEqual({ reads: ['0', '012', '012'], failures: [], left: 0 });
  });

  it('lets a latecomer wait for the next reading', () => {
    expect(
      share(
        [
          [FIRST, '0---1---2'],
          [LATER, '----1---2'],
        ],
        { joins: 'next' },
      ).reads,
    ).toEqual(['0', '01', '01']);
  });

  it('reads again for a latecomer, by default', () => {
    expect(
      share([
        ['^----!', '0-1'],
        ['--^--!', '--1'],
      ]).reads,
    ).toEqual(['0', '01']);
  });

  it('gives a latecomer no reading that began before it could ask', () => {
    const read = (value) => timer(3).pipe(map(() => value));
    expect(
      share(
        [
          ['^-------!', '---0--1'],
          ['--^-----!', '------1'],
        ],
        { read },
      ).reads,
    ).toEqual(['0', '01']);
  });

  it('goes on without the view that started it', () => {
    expect(
      share(
        [
          ['^--!', '0'],
          [LATER, '--0-1---2'],
        ],
        { joins: 'last' },
      ).reads,
    ).toEqual(['0', '1', '1']);
  });

  it('stops with its last view, and starts afresh for the next', () => {
    const views = [
      ['^-!', '0'],
      ['---------^-!', '---------1'],
    ];
    expect(share(views, { joins: 'last' })).toEqual({ reads: ['0', '1'], failures: [], left: 0 });
  });

  it('cancels a reading when its last view leaves', () => {
    let cancelled = false;
    const read = () => NEVER.pipe(finalize(() => (cancelled = true)));
    share([['^-!', '']], { read });
    expect(cancelled).toBe(true);
  });

  it.each([{ shared: 'there' }, { shared: undefined }, { settings: { ...SETTINGS, interval: 5 } }])(
    'shares nothing with a view of %j',
    (other) =>
      expect(
        share(
          [
            ['^--!', '0'],
            ['-^-!', '-1', other],
          ],
          { joins: 'last' },
        ).reads,
      ).toEqual(['0', '1']),
  );

  it('lets one view fail alone, and recover', () => {
    const views = [
      [FIRST, '0-------2', { failsAt: '1' }],
      [LATER, '--0-1---2'],
    ];
    expect(share(views, { joins: 'last' }).failures).toEqual([0]);
  });

  it('tells every view of a reading that fails', () => {
    const read = (value) => (value === '1' ? throwError(() => new Error('no')) : of(value));
    expect(
      share(
        [
          ['^----!', '0'],
          ['--^--!', '--0'],
        ],
        { joins: 'last', read },
      ).failures,
    ).toEqual([0, 1]);
  });
});
