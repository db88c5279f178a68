import { describe, expect, it } from 'vitest';
import { decide, isBudgetSpent, isTooSoon, shouldWake, spendWake } from '../../src/agents/policy.js';
import { MINUTE } from '../support/marbles.js';

const HOUR = 60 * MINUTE;
const NOW = 10 * HOUR;
const RESTING = { subagents: 0, continued: 0, rungAt: null, wakes: '[]', wakeLimit: 2, warning: null, warned: null };
const SPENT = { wakes: JSON.stringify([NOW - 2, NOW - 1]) };
const ONE_WAKE = { wakes: `[${NOW}]` };
const NOTHING = {};
const MAIL = { wake: 'addressed' };
const ALARM = { wake: 'other' };
const CHANNEL = { ...ALARM, channel: true };

const ran = (...commands) => ({ kind: 'tools', tools: commands.map((command) => ({ kind: 'command', command })) });
const stop = { kind: 'stop' };
const rung = { kind: 'prompt', author: 'wake' };
const CONTINUES = { status: 'working', ...ONE_WAKE };

describe('decide', () => {
  it.each([
    ['a start', { kind: 'start' }, {}, NOTHING, 'deliver'],
    ['tools', ran('ls'), {}, MAIL, 'deliver'],
    ['tools, with the budget spent', ran('ls'), SPENT, MAIL, 'deliver'],
    ["a subagent's tools", { ...ran('ls'), subagent: true }, {}, MAIL, 'nothing'],
    ['tools while a subagent runs', ran('ls'), { subagents: 1 }, MAIL, 'nothing'],
    ['a hook that the model cannot hear', { ...ran('ls'), unheard: true }, {}, MAIL, 'nothing'],
    ['a permission', { kind: 'permission' }, {}, MAIL, 'nothing'],
    ['a halt', { kind: 'halt' }, {}, MAIL, 'nothing'],
    ['a stop, with news not worth a turn', stop, {}, NOTHING, 'nothing'],
    ['a stop, with mail', stop, {}, MAIL, 'deliver', { ...CONTINUES, continued: 1 }],
    ['the fifth stop', stop, { continued: 4 }, ALARM, 'deliver', { ...CONTINUES, continued: 5 }],
    ['the sixth stop', stop, { continued: 5 }, MAIL, 'nothing'],
    ['a stop, with the budget spent', stop, SPENT, MAIL, 'nothing'],
    ['the stop of a headless run', stop, { headless: 1 }, MAIL, 'nothing'],
    ['a wake', rung, { rungAt: 1 }, MAIL, 'deliver', ONE_WAKE],
    ['a wake among notifications', { kind: 'prompt', author: 'machine' }, { rings: 1 }, MAIL, 'deliver', ONE_WAKE],
    ['a stale wake', rung, { rungAt: 1 }, NOTHING, 'cancel', { status: 'idle' }],
    ['a wake while muted', rung, { rungAt: 1, muteEndsAt: NOW + 1 }, MAIL, 'cancel', { status: 'idle' }],
    ['tools while muted', ran('ls'), { muteEndsAt: NOW + 1 }, MAIL, 'nothing'],
    ['tools as a mute ends', ran('ls'), { muteEndsAt: NOW }, MAIL, 'deliver'],
    ['a wake that the model cannot hear', { ...rung, unheard: true }, { rungAt: 1 }, MAIL, 'announce', ONE_WAKE],
    ['such a wake, stale', { ...rung, unheard: true }, { rungAt: 1 }, NOTHING, 'cancel', { status: 'idle' }],
    ['the words of a wake, when it never rang', rung, {}, NOTHING, 'deliver'],
    ['a human prompt after a ring', { kind: 'prompt', author: 'human' }, { rungAt: 1 }, NOTHING, 'deliver'],
    ['only talk', ran('attend send hi', ' attend reply ok'), {}, MAIL, 'deliver', ONE_WAKE],
    ['only talk, with the budget spent', ran('attend ask why'), SPENT, MAIL, 'nothing'],
    ['only talk, with no answer', ran('attend send hi'), SPENT, NOTHING, 'deliver'],
    ['talk and work', ran('attend send hi', 'make'), SPENT, MAIL, 'deliver'],
    ['an empty batch', ran(), SPENT, MAIL, 'deliver'],
  ])('at %s', (_, event, state, waiting, action, changes = undefined) => {
    const session = { ...RESTING, ...state };
    expect(decide(event, session, session, waiting, NOW)).toEqual({ action, changes });
  });
});

it.each([
  ['mail', {}, MAIL, undefined, true],
  ['news not worth a turn', {}, NOTHING, undefined, false],
  ['mail, with the budget spent', SPENT, MAIL, undefined, false],
  ['mail, just after a ring', { rings: 1, rungAt: NOW - 9999 }, MAIL, undefined, false],
  ['mail, 10 s after a ring', { rings: 1, rungAt: NOW - 10_000 }, MAIL, undefined, true],
  ['mail, 10 s after a second ring', { rings: 2, rungAt: NOW - 10_000 }, MAIL, undefined, false],
  ['mail, 5 minutes after many rings', { rings: 99, rungAt: NOW - 5 * MINUTE }, MAIL, undefined, true],
  ['mail to a headless run', { headless: 1 }, MAIL, undefined, false],
  ['a channel, past a short cache', {}, CHANNEL, { at: NOW - 6 * MINUTE, cache: { lifetime: 5 * MINUTE } }, true],
  ['a channel, an hour past a short cache', {}, CHANNEL, { at: NOW - HOUR, cache: { lifetime: 5 * MINUTE } }, true],
  ['a channel, after more', {}, CHANNEL, { at: NOW - HOUR - 1, cache: { lifetime: 5 * MINUTE } }, false],
  ['mail, with the clock set back', { rings: 1, rungAt: NOW + HOUR }, MAIL, undefined, true],
  ['mail, with a cold cache', {}, MAIL, { at: 0 }, true],
  ['an alarm, with no usage known', {}, ALARM, undefined, true],
  ['an alarm, after an hour', {}, ALARM, { at: NOW - HOUR }, true],
  ['an alarm, after more', {}, ALARM, { at: NOW - HOUR - 1 }, false],
  ['an alarm, past a short cache', {}, ALARM, { at: NOW - 6 * MINUTE, cache: { lifetime: 5 * MINUTE } }, false],
])('shouldWake for %s', (_, state, waiting, usage, expected) => {
  expect(shouldWake({ ...RESTING, ...state }, waiting, () => usage, NOW)).toBe(expected);
});

it.each([
  [[], 0, true, [NOW]],
  [[NOW - 1], 2, false, [NOW - 1, NOW]],
  [[NOW - HOUR + 1], 1, true, [NOW - HOUR + 1, NOW]],
  [[NOW - HOUR], 1, false, [NOW]],
])('with wakes at %j and a limit of %i, the budget is spent: %s', (wakes, wakeLimit, spent, next) => {
  const session = { wakes: JSON.stringify(wakes), wakeLimit };
  expect([isBudgetSpent(session, NOW), spendWake(session, NOW)]).toEqual([spent, { wakes: JSON.stringify(next) }]);
});

it.each([
  [[NOW - 1], false],
  [[NOW - 999, NOW - 1], true],
  [[NOW - 1000, NOW - 1], false],
  [[NOW + HOUR, NOW + HOUR], false],
])('after rings at %j, a third within a second is too soon: %s', (times, expected) => {
  expect(isTooSoon({ ringTimes: JSON.stringify(times) }, { rings: 2, within: 1000 }, NOW)).toBe(expected);
});
