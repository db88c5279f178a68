import fc from 'fast-check';
import { asyncScheduler, NEVER, of } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { keepwarmSensor } from '../../../streams/sensors/keepwarm.js';
import { arm, disarm, review } from '../../../streams/sensors/keepwarm-state.js';
import { MINUTE, SECOND } from '../../support/marbles.js';
import { observe } from '../../support/sensors.js';

const HOUR = 60 * MINUTE;
const ARMED = arm({}, 0, 6 * HOUR);

function warm(minute, tokens = 182_000, cache = {}) {
  return {
    at: minute * MINUTE,
    id: `m${minute}`,
    tokens,
    cache: { read: tokens - 500, written: 500, lifetime: HOUR, ...cache },
  };
}
const cold = (minute, tokens = 182_000) => warm(minute, tokens, { read: 0, written: tokens });

/** A machine that sleeps has a clock that jumps, with no timer firing in between. */
function run(initial, responses, { autoArm = false, duration = 8 * HOUR, sleep = [Infinity, 0] } = {}) {
  let state = initial;
  const now = () => asyncScheduler.now() + (asyncScheduler.now() >= sleep[0] * MINUTE ? sleep[1] * MINUTE : 0);
  const port = {
    history: () => of(responses.filter(({ at }) => at <= now())),
    update(change) {
      const step = change(state);
      state = JSON.parse(JSON.stringify(step.state));
      return step;
    },
    changes: NEVER,
  };
  const sensor = keepwarmSensor(port, autoArm);
  const withClock = (context) =>
    sensor.observe({ ...context, scheduler: { now, schedule: (...args) => context.scheduler.schedule(...args) } });
  const lines = observe(() => ({ ...sensor, observe: withClock }), { duration });
  return { lines, wakes: lines.map(([time]) => time / MINUTE), state };
}

describe('keepwarm sensor', () => {
  it('wakes once, exactly 50 minutes after the last response', () => {
    expect(run(ARMED, [warm(0), warm(10.5)]).lines).toEqual([
      [
        60 * MINUTE + 30 * SECOND,
        3,
        'keepwarm: 50m idle, the prompt cache lapses in 10m on 182k tokens. Reply with one word and no tools.',
      ],
    ]);
  });

  it('wakes in each idle stretch until its time runs out', () => {
    expect(run(arm({}, 0, 3 * HOUR), [warm(0), warm(51), warm(102), warm(153)])).toMatchObject({
      wakes: [50, 101, 152],
      state: { stopped: 'ended' },
    });
  });

  it.each([
    ['off', {}, [warm(0)]],
    ['under 50k tokens', ARMED, [warm(0, 49_999)]],
    ['before the first response', ARMED, []],
    ['just after a compaction', ARMED, [warm(0), { at: MINUTE, tokens: 60_000, compacted: true }]],
  ])('is silent, and stays as it is, when %s', (_, initial, responses) => {
    const { wakes, state } = run(initial, responses, { duration: 3 * HOUR });
    expect([wakes, state.armed, state.stopped]).toEqual([[], initial.armed, undefined]);
  });

  it('disarms when no response comes within 10 minutes', () => {
    const stateAt = (duration) => run(ARMED, [warm(0)], { duration }).state;
    expect([stateAt(HOUR - SECOND).stopped, stateAt(HOUR + SECOND).stopped]).toEqual([undefined, 'unanswered']);
  });

  it('disarms when the response to a wake missed the cache, and auto_arm does not undo that', () => {
    const { wakes, state } = run(ARMED, [warm(0), cold(50.2), warm(50.4)], { autoArm: true });
    expect([wakes, state.armed, state.stopped]).toEqual([[50], undefined, 'missed']);
  });

  it('stays armed through a cold write that followed no wake', () => {
    expect(run(ARMED, [warm(0), cold(5)]).wakes).toEqual([55]);
  });

  it('disarms without a wake when the laptop slept past the hour', () => {
    expect(run(ARMED, [warm(0)], { sleep: [20, 45] })).toMatchObject({ wakes: [], state: { stopped: 'lapsed' } });
  });

  it('wakes at once, with the true times, when the laptop slept past the 50 minutes only', () => {
    const [[time, , text]] = run(ARMED, [warm(0)], { sleep: [20, 36] }).lines;
    expect([time, text]).toEqual([20 * MINUTE, expect.stringContaining('56m idle, the prompt cache lapses in 4m')]);
  });

  it('armed on a cold cache, waits for a response to warm it', () => {
    expect(run(ARMED, [warm(-90), cold(30)]).wakes).toEqual([80]);
  });

  it('does not wake twice in one stretch for a restart, or for off and on', () => {
    const { state } = run(ARMED, [warm(-50)], { duration: MINUTE });
    const again = [state, arm(disarm(state), 0, HOUR)].map((initial) => run(initial, [warm(-50)]).wakes);
    expect([state.wokeAfter, ...again]).toEqual([-50 * MINUTE, [], []]);
  });

  it('stays off with a 5-minute cache', () => {
    const short = warm(0, 182_000, { lifetime: 5 * MINUTE });
    expect(run(ARMED, [short])).toMatchObject({ wakes: [], state: { stopped: 'short-cache' } });
  });

  it('arms three hours after a cold write of 50k or more, only with auto_arm', () => {
    const armed = (tokens, autoArm, initial = {}) =>
      run(initial, [warm(0, tokens), cold(70, tokens)], { autoArm, duration: 75 * MINUTE }).state.armed?.until;
    expect([armed(50_000, true), armed(49_999, true), armed(50_000, false)]).toEqual([
      250 * MINUTE,
      undefined,
      undefined,
    ]);
    expect(review(ARMED, [warm(0), cold(5)], 5 * MINUTE, true).armed.until).toBe(6 * HOUR);
  });

  it('wakes only while armed, between 50 and 60 minutes into a stretch, and once in it', () =>
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.integer({ min: 1, max: 70 }), fc.boolean()), { maxLength: 8 }), (gaps) => {
        const responses = [warm(0)];
        for (const [gap, hit] of gaps) responses.push((hit ? warm : cold)(responses.at(-1).at / MINUTE + gap));
        const { wakes } = run(arm({}, 0, 3 * HOUR), responses, { duration: 4 * HOUR });
        const stretches = wakes.map((wake) => responses.findLast(({ at }) => at <= wake * MINUTE).at / MINUTE);
        expect(wakes).toEqual([...new Set(stretches)].map((start) => start + 50).filter((wake) => wake < 180));
      }),
      { numRuns: 40 },
    ));
});

describe('a cold write', () => {
  const counted = (...history) => review({}, history, 0).coldWrites?.count ?? 0;

  it.each([
    [1, warm(0, 20_002), warm(1, 21_000, { written: 10_001, read: 10_000 })],
    [0, warm(0, 20_000), cold(1, 21_000)],
    [0, warm(0, 40_000), warm(1, 41_000, { written: 19_999, read: 0 })],
    [0, warm(0, 40_000), warm(1, 90_000, { written: 70_000, read: 20_000 })],
    [0, { at: 0, tokens: 30_000, compacted: true }, cold(1, 45_000)],
  ])('counts %d for %j followed by %j', (count, previous, response) => {
    expect(counted(previous, response)).toBe(count);
  });

  it('is counted once, though later rows of its response come after a poll', () => {
    const first = review({}, [warm(0), cold(70)], 0);
    expect(review(first, [warm(0), { ...cold(70), at: 71 * MINUTE }], 0).coldWrites).toEqual({
      count: 1,
      tokens: 182_000,
    });
  });
});
