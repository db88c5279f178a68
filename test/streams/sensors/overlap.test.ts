import { asyncScheduler, map, merge, NEVER, timer } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { overlapSensor } from '../../../streams/sensors/overlap.js';
import { SECOND, timeline } from '../../support/marbles.js';
import { memoryCheckpoint, observe, reading } from '../../support/sensors.js';

const change = (verb, path = 'src/db.ts') => ({ verb, path });
const conflict = {
  ...{ peer: 'api', worktree: '../api', branch: 'auth', file: 'src/db.ts', conflict: true, lines: [[40, 52]] },
  ...{ ours: change('changed'), theirs: change('changed') },
};
const clean = { ...conflict, conflict: false, lines: [] };
const AHEAD = 'conflict ahead: api (worktree ../api, branch auth)';
const ADVICE = '. You should adapt: attend overlap src/db.ts';

function run(entries, { changes = () => timeline(entries), ...options } = {}) {
  const surveys = entries.map(([time, overlaps, partial = false]) => [time, { overlaps, partial }]);
  const port = () => ({
    survey: reading(surveys),
    overlapsIn: ({ overlaps }) => overlaps.filter(({ usedIn, cause }) => !usedIn && !cause),
    breaksIn: ({ overlaps }) => overlaps.filter(({ usedIn }) => usedIn),
    failuresIn: ({ overlaps }) => overlaps.filter(({ cause }) => cause),
    changes: changes(),
  });
  return observe(() => overlapSensor(port()), options);
}

describe('overlap sensor', () => {
  it('says a lockfile conflict and a failing worktree once each, and neither as a message', () => {
    const lock = { ...conflict, file: 'go.sum', lockfile: true };
    const failure = { worktree: '../c', cause: 'no index' };
    const said = run([
      [0, [lock, { ...lock, peer: 'web', worktree: '../web' }]],
      [2000, [{ ...lock, trunk: true }, failure]],
      [4000, [lock, failure]],
    ]);
    expect(said.map((line) => line.slice(0, 3))).toEqual([
      [0, 2, "go.sum will conflict with api's: regenerate it when you merge, and do not resolve it by hand"],
      [2000, 3, 'worktree ../c could not be compared, so conflicts there go unseen: no index'],
    ]);
    expect(said.flat()).not.toContain('message');
  });

  it('says a break once though its line moves, anew when it lands, and withdraws it', () => {
    const side = { peer: 'api', worktree: '../api', branch: 'auth', kind: 'removed', changedBy: 'theirs' };
    const removed = { ...side, name: 'fetchUser', file: 'users.ts', usedIn: 'page.ts', line: 3 };
    const moved = { ...removed, name: undefined, movedTo: 'lib/users.ts', trunk: true, branch: 'main' };
    const said = run([
      [0, [removed]],
      [2000, [{ ...removed, line: 4 }]],
      [4000, [moved]],
    ]);
    expect(said).toEqual([
      [0, 4, 'api removed fetchUser (users.ts), which your page.ts:3 uses. You should adapt', 'message'],
      [4000, 'withdrawn', 'break ../api theirs users.ts fetchUser page.ts'],
      [4000, 'withdrawn', 'break of api'],
      [
        4000,
        4,
        'main (landed by api) moved users.ts to lib/users.ts, which your page.ts:3 imports. You should adapt',
        'message',
      ],
    ]);
  });

  it.each([
    ['ours', ['004', '005']],
    ['theirs', ['004']],
  ])('offers a new number when the free one is taken, if the side to adapt is %s', (adapts, offered) => {
    const found = { peer: 'api', worktree: '../api', kind: 'number', file: '003_a.sql', usedIn: '003_b.sql', adapts };
    const said = run([
      [0, [{ ...found, detail: '004' }]],
      [2000, [{ ...found, detail: '005' }]],
    ]);
    expect(`${said}`.match(/\d+(?= is free)/g)).toEqual(offered);
  });

  it('says once what each other machine has also changed, and withdraws it', () => {
    const on = (machine) => ({ ...clean, unchecked: true, peer: `api@${machine}`, worktree: `${machine}:~/shop` });
    const said = run([
      [0, [on('build')]],
      [2000, [on('build'), on('cloud')]],
      [4000, [on('cloud')]],
    ]);
    expect(said).toEqual([
      [0, 3, 'api@build also changed src/db.ts (not checked)'],
      [2000, 3, 'api@cloud also changed src/db.ts (not checked)'],
      [4000, 'withdrawn', 'unchecked build:~/shop src/db.ts'],
      [4000, 'withdrawn', 'unchecked of api@build'],
    ]);
  });

  it('warns anew when the peer lands, and not of a trunk that merges cleanly or changes its name', () => {
    const landed = { ...conflict, trunk: true, branch: 'main' };
    const said = run([
      [0, [conflict]],
      [2000, [landed, { ...landed, ...clean, trunk: true, file: 'other' }]],
      [4000, [{ ...landed, branch: 'origin/main' }]],
    ]);
    expect(said.filter(([time, magnitude]) => time > 0 && magnitude !== 'withdrawn')).toEqual([
      [
        2000,
        4,
        `conflict ahead: main (landed by api) changed src/db.ts:40-52, which you also changed${ADVICE}`,
        'message',
      ],
    ]);
  });

  it('says each once, on its trigger, withdraws it when it has cleared, and only then says it again', () => {
    const line = [4, `${AHEAD} changed src/db.ts:40-52, which you also changed${ADVICE}`, 'message'];
    const grown = { ...conflict, lines: [[40, 60]] };
    expect(
      run([
        [0, []],
        [2000, [clean]],
        [4000, [conflict]],
        [6000, [grown]],
        [8000, []],
        [9000, [conflict]],
      ]),
    ).toEqual([
      [2000, 2, 'api also changed src/db.ts (merges cleanly)', 'ambient'],
      [4000, 'withdrawn', 'clean ../api src/db.ts'],
      [4000, 'withdrawn', 'clean of api'],
      [4000, ...line],
      [8000, 'withdrawn', 'conflict ../api src/db.ts'],
      [8000, 'withdrawn', 'conflict of api'],
      [9000, ...line],
    ]);
  });

  it('tells of a conflict that is there at the start, but not again after a restart', () => {
    const checkpoint = memoryCheckpoint();
    expect([1, 2].map(() => run([[0, [conflict]]], { checkpoint }).length)).toEqual([1, 0]);
  });

  it('takes no rest after its first slow surveys, then rests five times their overrun, and takes up a trigger afterwards', () => {
    const polls = [];
    const survey = () =>
      timer(2000).pipe(map(() => polls.push(asyncScheduler.now()) && { overlaps: [], partial: false }));
    const changes = () => timeline([1000, 3000, 5000, 7000, 9000, 18_000].map((time) => [time, null]));
    observe(() =>
      overlapSensor({
        survey,
        overlapsIn: () => [],
        breaksIn: () => [],
        failuresIn: () => [],
        lastChange: () => 0,
        activity: () => [],
        changes: changes(),
      }),
    );
    expect(polls.slice(0, 7)).toEqual([2000, 4000, 6000, 8000, 10_000, 19_500, 29_000]);
  });

  it("does not let a peer's edit just before hold up the next survey", () => {
    const polls = [];
    const survey = () => timer(10).pipe(map(() => polls.push(asyncScheduler.now()) && { partial: false }));
    const none = { overlapsIn: () => [], breaksIn: () => [], failuresIn: () => [] };
    const changes = () => timeline([3000, 3050].map((time) => [time, null]));
    observe(() => overlapSensor({ ...none, survey, changes: changes() }));
    expect(polls.filter((time) => time > 3000 && time < 10_000)).toEqual([3010, 3210]);
  });

  it('rests between surveys where there are many worktrees', () => {
    const polls = [];
    const survey = () => timer(10).pipe(map(() => polls.push(asyncScheduler.now()) && { partial: false }));
    observe(() => {
      const changes = timeline([3000, 3100, 3200].map((time) => [time, null]));
      const none = {
        overlapsIn: () => [],
        breaksIn: () => [],
        failuresIn: () => [],
        lastChange: () => 0,
        activity: () => [],
      };
      const sensors = [...Array(20).keys()].map((n) =>
        overlapSensor({ ...none, shared: 'project', worktree: `w${n}`, survey, changes }),
      );
      const sharedPolls = new Map();
      return {
        ...sensors[0],
        observe: (context) => merge(...sensors.map((one) => one.observe({ ...context, sharedPolls }))),
      };
    });
    expect(polls.filter((time) => time > 3000 && time < 10_000)).toEqual([3010, 5520]);
  });

  it('goes on with a partial survey a second later, and clears nothing by it', () => {
    const other = { ...conflict, file: 'b' };
    const seen = run(
      [
        [0, [conflict], true],
        [500, [], true],
        [1500, [conflict, other]],
      ],
      { changes: () => NEVER },
    );
    expect(seen.map(([time]) => time)).toEqual([0, 2 * SECOND]);
  });

  it.each([
    [{ lines: [], theirs: change('deleted') }, 'deleted src/db.ts, which you changed'],
    [
      { lines: [[1, 1]], ours: change('created'), theirs: change('created') },
      'created src/db.ts:1, which you also created',
    ],
    [{ theirs: change('renamed', 'b.ts') }, 'changed src/db.ts:40-52 (there b.ts), which you also changed'],
    [
      { lines: [], ours: change('renamed', 'a.ts'), theirs: change('renamed', 'b.ts') },
      'renamed src/db.ts to b.ts, which you also renamed to a.ts',
    ],
  ])('says what each side did: case %#', (how, text) => {
    expect(run([[0, [{ ...conflict, ...how }]]])[0][2]).toBe(
      `${AHEAD} ${text}. You should adapt: attend overlap ${how.ours?.path ?? 'src/db.ts'}`,
    );
  });

  it.each([
    ['my db.ts', "'my db.ts'"],
    ['$(reboot).ts', "'$(reboot).ts'"],
    ['-x.ts', './-x.ts'],
  ])('says who should adapt, with a command in which %s stays a path', (path, word) => {
    const [[, , text]] = run([[0, [{ ...conflict, adapts: 'theirs', ours: change('changed', path) }]]]);
    expect(text.split('. ').at(-1)).toBe(`api should adapt: attend overlap ${word}`);
  });

  it('counts what is past five', () => {
    const seen = run([[0, Array.from({ length: 30 }, (_, i) => ({ ...conflict, file: `f${i}` }))]]);
    expect(seen.slice(4)).toEqual([
      [0, 4, 'api changed 26 more files that conflict with yours: run attend overlap', 'message'],
    ]);
  });
});
