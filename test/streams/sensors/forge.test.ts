import { defer, NEVER, of, throwError } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { FORGE, forgeSensor } from '../../../streams/sensors/forge.ts';
import { compare } from '../../../streams/sensors/forge-events.ts';
import { failingPart, gistOfLog } from '../../../streams/sensors/forge-log.ts';
import { ForgeProblem } from '../../../streams/sensors/forge-model.ts';
import { forgeReadings, nextReadingAt } from '../../../streams/sensors/forge-readings.ts';
import { foldedMatches } from '../../../streams/sensors/matches.ts';
import { MINUTE, marbles, record, SECOND, timeline } from '../../support/marbles.ts';
import { memoryCheckpoint, observe, valueNow } from '../../support/sensors.ts';

describe('the readings of a forge', () => {
  /** The seconds at which it is read. */
  function readAt({ active = [[0, false]], pushes = [], failures = [[0, undefined]] }, duration) {
    const times = [];
    record((scheduler) => {
      let last = -Infinity;
      const source = {
        follow: () => of(null),
        dueIn: () => nextReadingAt({ readAt: last, allReadAt: last }, FORGE, valueNow(active)) - scheduler.now(),
        read() {
          times.push(scheduler.now() / SECOND);
          if (valueNow(failures)) return throwError(() => valueNow(failures));
          last = scheduler.now();
          return of(null);
        },
        triggers: timeline(pushes.map((time) => [time, null])),
      };
      return forgeReadings(source, FORGE, scheduler);
    }, duration);
    return times;
  }

  it('are slow at rest, begin with a push, and are no quicker for more pushes', () => {
    const active = [
      [0, false],
      [100 * SECOND, true],
      [150 * SECOND, false],
    ];
    const pushes = [100, 101, 105, 120].map((time) => time * SECOND);
    expect(readAt({ active, pushes }, 4 * MINUTE)).toEqual([0, 60, 100, 115, 130, 145, 205]);
  });

  it('back off, whatever is pushed, and return to their pace', () => {
    const failures = [
      [0, new Error('offline')],
      [200 * SECOND, undefined],
    ];
    expect(readAt({ failures, pushes: [10 * SECOND] }, 5 * MINUTE)).toEqual([0, 30, 90, 210, 270]);
  });

  it('wait as long as the forge asks', () => {
    const failures = [
      [0, new ForgeProblem('limited', 20 * MINUTE)],
      [SECOND, undefined],
    ];
    expect(readAt({ failures }, 20.5 * MINUTE)).toEqual([0, 1200]);
  });

  it('emit the problem for as long as it lasts', () => {
    marbles(({ expectObservable, scheduler }) => {
      const read = () => defer(() => (scheduler.now() === 0 ? throwError(() => new Error('offline')) : of(null)));
      const source = { follow: () => of(null), dueIn: () => 0, read, triggers: NEVER };
      expectObservable(forgeReadings(source, FORGE, scheduler), '^ 30s !').toBe('a 29999ms b', {
        a: 'offline',
        b: undefined,
      });
    });
  });
});

const check = (name, state, run = name) => ({ name, state, run, url: null, summary: '' });
const failure = (id, at, name = 'unit') => ({
  id,
  at,
  branch: 'auth',
  isHere: true,
  event: {
    type: 'failed',
    commit: 'abc1234ff',
    checks: [check(name, 'failed')],
    trunk: { name: 'main', fails: ['flaky'] },
    isNewRun: true,
    isOld: false,
  },
});

describe('the forge sensor', () => {
  function sensorOn(entries, more = {}) {
    let reds = 0;
    return () =>
      forgeSensor({
        looks: () => of(undefined),
        changes: timeline(entries),
        hooks: NEVER,
        news: (told) => ({
          ownsAny: true,
          due: valueNow(entries).filter(({ id }) => !told.includes(id)),
          standing: valueNow(entries).map(({ id }) => id),
          awaitsHandover: false,
        }),
        wasPosting: () => false,
        countRun: (outcome) => (reds += Number(outcome === 'red')),
        ...more,
      });
  }

  it('tells each event once, also after a restart, and withdraws what no longer holds', () => {
    const checkpoint = memoryCheckpoint();
    const entries = [
      [0, []],
      [1000, [failure(1, 1000)]],
      [2000, [failure(1, 1000)]],
    ];
    expect(observe(sensorOn(entries), { checkpoint })).toEqual([
      [1000, 5, 'CI failed on auth (abc1234): unit. More: attend pr'],
    ]);
    expect(
      observe(
        sensorOn([
          [0, [failure(1, 0)]],
          [500, []],
        ]),
        { checkpoint },
      ),
    ).toEqual([[500, 'withdrawn', '1']]);
  });

  it("weighs a failure that the trunk has too, and the fourth of the branch's own, too little to wake", () => {
    const entries = ['flaky', 'a', 'b', 'c', 'd'].map((name, i) => [i * 1000, [failure(i, i * 1000, name)]]);
    const lines = observe(sensorOn(entries)).filter(([, magnitude]) => magnitude !== 'withdrawn');
    expect(lines.map(([, magnitude]) => magnitude)).toEqual([3, 5, 5, 5, 3]);
  });

  it("holds the user's comment until a hook has told whether the agent posted it", () => {
    const remarks = [{ id: 'c', kind: 'comment', at: 0, author: 'dev', standing: 'user', text: 'done' }];
    const entries = [[0, [{ ...failure(1, 0), event: { type: 'remarks', pull: '#1', remarks } }]]];
    const more = {
      hooks: defer(() => timeline([[5000, null]])),
      wasPosting: () =>
        valueNow([
          [0, undefined],
          [5000, true],
        ]),
    };
    expect(observe(sensorOn(entries, more))).toEqual([[5000, 5, 'comment by dev on #1: done', 'own']]);
  });
});

describe('two readings of a branch', () => {
  const pull = {
    number: 1,
    label: '#1',
    repository: 'acme/shop',
    state: 'open',
    commit: 'a',
    base: 'main',
    stamp: '1',
  };
  function eventsOf(...readings) {
    let known = null;
    return readings.map((reading) => {
      const whole = { commit: 'a', checks: [], trunk: { name: 'main', checks: [] }, ...reading };
      const next = compare(known ?? undefined, whole, { since: 0, isHistory: false, isOthers: false });
      known = next.known;
      return next.events
        .map(({ type, isNewRun, trunk }) =>
          [type, isNewRun === false && 'again', ...(trunk?.fails ?? [])].filter(Boolean).join(' '),
        )
        .join();
    });
  }

  it('give no pass while a slow check may yet appear', () => {
    const quick = check('cla', 'passed');
    const all = [[quick], [quick, check('unit', 'pending')], [quick, check('unit', 'passed')]].map((checks) => ({
      checks,
    }));
    expect(eventsOf(...all, all[2], all[2])).toEqual(['', '', '', 'passed', '']);
  });

  it('count a second failure as the same run, and a failed rerun as a new one', () => {
    const unit = check('unit', 'failed');
    const all = [[unit], [unit, check('lint', 'failed')], [check('unit', 'failed', 'rerun')]];
    expect(eventsOf(...all.map((checks) => ({ checks })))).toEqual(['failed', 'failed again', 'failed']);
  });

  it("remember the trunk's failure while it runs again", () => {
    const trunk = (state) => ({ name: 'main', checks: [check('unit', state)] });
    expect(
      eventsOf({ trunk: trunk('failed') }, { trunk: trunk('pending'), checks: [check('unit', 'failed')] }),
    ).toEqual(['', 'failed unit']);
  });

  it('give a conflict only if both show it', () => {
    const all = [true, false, true, undefined, true, true].map((conflicts) => ({ pull: { ...pull, conflicts } }));
    expect(eventsOf(...all)).toEqual(['', '', '', '', 'conflict', '']);
  });
});

it.each([
  [
    'pytest',
    'collected 9 items\ntests/test_a.py ..F\nE   assert 1 == 2\nFAILED tests/test_a.py::test_sum - assert 1 == 2',
    ['E   assert 1 == 2', 'FAILED tests/test_a.py::test_sum - assert 1 == 2'],
  ],
  [
    'a GitLab job',
    '\x1b[0Ksection_start:17:step_script\r\x1b[0K$ cargo build\nerror[E0425]: cannot find value `x`\n --> src/main.rs:2:5\nRunning after_script\nerror: later\nERROR: Job failed: exit code 1',
    ['error[E0425]: cannot find value `x`'],
  ],
  ['a log that names no trouble', 'one\n0 errors\nthree\nKilled', ['three', 'Killed']],
  ['no log', '', []],
])('finds why in the log of %s', (_, log, lines) => {
  expect(gistOfLog(failingPart(log), 2)).toEqual(lines);
});

it('folds the lines that a build has matched: no repeat, ten a minute, and a count of the rest', () => {
  const lines = [...Array.from({ length: 13 }, (_, i) => [100, `error ${i}`]), [700, 'error 0'], [70_100, 'error 0']];
  const seen = record((scheduler) => timeline(lines).pipe(foldedMatches('vite', scheduler)), 2 * MINUTE);
  expect(seen.map(([time, texts]) => [time, texts.length, texts.at(-1)])).toEqual([
    [500, 11, 'vite printed 3 more matching lines'],
    [70_500, 1, 'vite printed: error 0'],
  ]);
});

it('takes a second failure of one job on one commit for old news', () => {
  const given = { since: 0, isHistory: false, isOthers: false };
  const reading = (second) => ({
    commit: 'abc',
    checks: [check('unit', 'failed', 'push'), check('unit', second, 'pull')],
    trunk: { name: 'main', checks: [] },
  });
  const first = compare(undefined, reading('pending'), given);
  expect(first.events).toMatchObject([{ type: 'failed', isOld: false }]);
  expect(compare(first.known, reading('failed'), given).events).toMatchObject([{ type: 'failed', isOld: true }]);
});
