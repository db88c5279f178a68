import { NEVER, of } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { gitSensor } from '../../../streams/sensors/git.js';
import { SECOND, timeline } from '../../support/marbles.js';
import { memoryCheckpoint, observe, reading, valueNow } from '../../support/sensors.js';

const [A, B] = ['abc1234000', 'def4567000'];
const main = { branch: 'main', head: A, dirty: [], conflicts: [], changedAt: { branch: 0, head: 0, index: 0 } };
const upstream = (ahead, behind) => ({ upstream: { name: 'origin/main', ahead, behind } });
const port = (entries, more = {}) => ({
  snapshot: reading(entries),
  isAncestor: () => of(true),
  filesOf: () => of([]),
  changes: NEVER,
  fileChangedAt: () => 0,
  activity: () => [],
  working: () => [],
  hooks: NEVER,
  ...more,
});

function lines(before, after, ancestor = true) {
  const entries = [
    [0, { ...main, ...before }],
    [1, { ...main, ...before, ...after }],
  ];
  return observe(() => gitSensor(port(entries, { isAncestor: () => of(ancestor) }))).map(([, ...line]) => line);
}

describe('git sensor', () => {
  it('takes a silent baseline, and polls at once on a trigger', () => {
    const entries = [
      [0, { ...main, dirty: ['a'] }],
      [5 * SECOND, { ...main, dirty: ['a'], branch: 'feat/x' }],
    ];
    expect(observe(() => gitSensor(port(entries)))).toEqual([[30 * SECOND, 3, 'branch changed: main → feat/x']]);
    expect(observe(() => gitSensor(port(entries, { changes: timeline([[5 * SECOND, 1]]) })))[0][0]).toBe(5 * SECOND);
  });

  it.each([
    [{}, { branch: undefined }, [[3, 'branch changed: main → (detached at abc1234)']]],
    [{}, { branch: 'x', head: B }, [[3, 'branch changed: main → x']]],
    [{}, { head: B }, [[2, 'new commits on main (HEAD abc1234 → def4567)']]],
    [{ head: undefined }, { head: B }, [[2, 'new commits on main (HEAD (none) → def4567)']]],
    [upstream(0, 0), upstream(0, 4), [[2.5, '4 new commits on upstream (now 4 behind)']]],
    [upstream(0, 0), upstream(2, 0), [[1, '2 commits ahead of upstream (unpushed)']]],
    [{ dirty: ['z'] }, { dirty: [...'zabcde'] }, [[1.5, '5 new dirty files: a, b, c (+2 more)']]],
    [{ dirty: ['z'] }, { dirty: [] }, [[1, 'working tree clean (changes committed or stashed)']]],
    [{}, { conflicts: ['a.ts', 'b.ts'], operation: 'rebase' }, [[3.5, 'rebase stopped on 2 conflicts: a.ts, b.ts']]],
    [{ conflicts: ['a', 'b'] }, { conflicts: ['b'], dirty: ['a'] }, []],
  ])('from %j to %j says %j', (before, after, expected) => {
    expect(lines(before, after)).toEqual(expected);
  });

  it.each([
    [{}, { head: B }, 'new commits on main (HEAD abc1234 → def4567): d, a, b (+1 more)'],
    [upstream(0, 0), upstream(0, 2), '2 new commits on upstream (now 2 behind): d, a, b (+1 more)'],
  ])("names the files of others' commits, those that the agent knows first: case %#", (before, after, text) => {
    const entries = [
      [0, { ...main, ...before }],
      [1, { ...main, ...after }],
    ];
    const activity = () => [
      { own: true, kind: 'read', subject: 'd' },
      { own: false, kind: 'edit', subject: 'c' },
    ];
    expect(observe(() => gitSensor(port(entries, { filesOf: () => of([...'abcd']), activity })))[0][2]).toBe(text);
  });

  it('calls a reset rewritten history, and not news from the upstream', () => {
    expect(lines(upstream(0, 0), { head: B, ...upstream(0, 1) }, false)).toEqual([
      [3, 'history rewritten on main (HEAD abc1234 → def4567)'],
    ]);
  });

  it('after a restart repeats nothing and reports what changed meanwhile', () => {
    const checkpoint = memoryCheckpoint();
    const run = (branch) => observe(() => gitSensor(port([[0, { ...main, branch }]])), { checkpoint });
    expect([run('main'), run('x'), run('x')]).toEqual([[], [[0, 3, 'branch changed: main → x']], []]);
  });
});

describe('git sensor, among agents', () => {
  const at5 = { changedAt: { branch: 5000, head: 5000, index: 5000 } };
  const action = (name, subject, more = {}) => ({
    name,
    own: name === 'me',
    kind: 'command',
    subject,
    since: 4000,
    at: 8000,
    ...more,
  });

  /** The change comes at 5 s, and the hook that reports the activity at `hookAt`. */
  function told(change, activity, { own = true, hookAt = 8000 } = {}) {
    const afterHook = (before, after) => () =>
      valueNow([
        [0, before],
        [hookAt, after],
      ]);
    const more = {
      changes: timeline([[5000, 1]]),
      hooks: timeline([[hookAt, 1]]),
      working: afterHook([{ own, heardAt: 4000 }], [{ own, heardAt: hookAt }]),
      activity: afterHook([], activity),
      fileChangedAt: () => 5000,
    };
    const entries = [
      [0, main],
      [5000, { ...main, ...at5, ...change }],
    ];
    return observe(() => gitSensor(port(entries, more))).map(([time, , ...line]) => [time, ...line]);
  }

  it.each([
    [[action('me', 'git switch x')], ['branch changed: main → x', 'own']],
    [[action('me', 'git checkout -')], ['branch changed: main → x', 'own']],
    [[action('api', 'git switch x'), action('me', 'npm')], ['branch changed: main → x (by api)']],
    [[action('me', 'npm')], ['branch changed: main → x']],
    [[action('me', 'git switch y')], ['branch changed: main → x']],
    [[action('me', 'git switch x', { since: 6000 })], ['branch changed: main → x']],
    [[action('me', 'git switch x'), action('api', 'git switch x')], ['branch changed: main → x']],
  ])('holds a switch until the hook, and attributes it: case %#', (activity, line) => {
    expect(told({ branch: 'x' }, activity)).toEqual([[8000, ...line]]);
  });

  it("waits only five seconds for a peer's hook", () => {
    expect(told({ branch: 'x' }, [], { own: false, hookAt: 60_000 })).toEqual([[10_000, 'branch changed: main → x']]);
  });

  it("does not wait for its own hook once a peer's has explained the change", () => {
    const more = { working: () => [{ own: true, heardAt: 0 }], activity: () => [action('api', 'git switch x')] };
    const entries = [
      [0, main],
      [5000, { ...main, ...at5, branch: 'x' }],
    ];
    expect(observe(() => gitSensor(port(entries, { ...more, changes: timeline(entries) })))).toEqual([
      [5000, 3, 'branch changed: main → x (by api)'],
    ]);
  });

  it('takes back the dirty files once the tree is clean, and that once it is dirty again', () => {
    const entries = [[], ['a'], ['a', 'b'], [], ['c']].map((dirty, i) => [i * SECOND, { ...main, dirty }]);
    expect(observe(() => gitSensor(port(entries, { changes: timeline(entries.slice(1)) })))).toEqual([
      [1000, 1.5, '1 new dirty file: a'],
      [2000, 1.5, '1 new dirty file: b'],
      [3000, 'withdrawn', 'dirty 1000 0'],
      [3000, 'withdrawn', 'dirty 2000 0'],
      [3000, 1, 'working tree clean (changes committed or stashed)'],
      [4000, 'withdrawn', 'clean'],
      [4000, 1.5, '1 new dirty file: c'],
    ]);
  });

  it('splits dirty files by their authors', () => {
    const activity = [action('me', 'a', { kind: 'edit' }), action('api', 'b', { kind: 'edit' })];
    expect(told({ dirty: ['a', 'b', 'c'] }, activity)).toEqual([
      [8000, '1 new dirty file: a', 'own'],
      [8000, '1 new dirty file: b (by api)'],
      [8000, '1 new dirty file: c'],
    ]);
  });
});

describe('git sensor, under hooks', () => {
  const SWITCH = 'branch changed: main → x';

  /** The branch changes at 5 s, in the middle of this agent's turn. The next hook reports these commands. */
  function heard(reportedAt, reported) {
    const entries = [
      [0, main],
      [5 * SECOND, { ...main, branch: 'x', changedAt: { ...main.changedAt, branch: 5 * SECOND } }],
    ];
    const activity = reported.map((one) => ({
      kind: 'command',
      subject: 'git switch x',
      since: 0,
      at: reportedAt,
      ...one,
    }));
    const more = () => ({
      hooked: true,
      changes: timeline([[6 * SECOND, 1]]),
      hooks: timeline([[reportedAt, 1]]),
      activity: () =>
        valueNow([
          [0, []],
          [reportedAt, activity],
        ]),
      working: () => [
        {
          own: true,
          heardAt: valueNow([
            [0, 0],
            [reportedAt, reportedAt],
          ]),
        },
      ],
    });
    return observe(() => gitSensor(port(entries, more())));
  }
  const [me, peer] = [
    { name: 'me', own: true },
    { name: 'api', own: false },
  ];

  it.each([
    ['nobody', []],
    ['a peer', [peer]],
    ['another command of its own', [{ ...me, subject: 'make' }]],
  ])('speaks at once, and leaves the line standing when the hook names %s', (_, reported) => {
    expect(heard(20 * SECOND, reported)).toEqual([[6 * SECOND, 3, SWITCH]]);
  });

  it("withdraws the line when the hook shows that it was the agent's own", () => {
    expect(heard(20 * SECOND, [me])).toEqual([
      [6 * SECOND, 3, SWITCH],
      [20 * SECOND, 'withdrawn', expect.stringContaining('branch'), 'own'],
    ]);
  });

  it.each([
    [me, [SWITCH, 'own']],
    [peer, [`${SWITCH} (by api)`]],
  ])('names %j at once if the hook came first', (actor, line) => {
    expect(heard(5.5 * SECOND, [actor])).toEqual([[6 * SECOND, 3, ...line]]);
  });
});
