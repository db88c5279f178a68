import { expect, it } from 'vitest';
import { loudToShow, occasionOf, quietToShow, surplus, whyExpired } from '../../src/lines/notice-policy.js';
import { CONTEXT } from '../../streams/sensors/context.js';
import { DISCLOSURE } from '../../streams/sensors/disclosure.js';
import { GIT } from '../../streams/sensors/git.js';
import { KEEPWARM } from '../../streams/sensors/keepwarm.js';
import { MINUTE } from '../support/marbles.js';

const LINE = { at: 0, sensor: 'git', priority: 'medium', magnitude: 3, count: 1, rules: {} };
const notices = (all) => all.map((more, id) => ({ ...LINE, id, text: `line ${id}`, ...more }));
const many = (length, more = {}) => Array.from({ length }, () => more);
const ids = (all) => all.map(({ id }) => id);
const high = { priority: 'high' };
const quiet = { priority: 'quiet' };
const same = { text: 'same' };
const SENSORS = { context: CONTEXT, disclosure: DISCLOSURE, git: GIT, keepwarm: KEEPWARM };
const lineOf = (sensor, at) => ({ ...LINE, at, rules: SENSORS[sensor].waiting ?? {} });

it.each([
  ['nothing', [], {}],
  ['a line said three times', many(3, same), { repeated: [0, 1] }],
  ['the same words from another sensor, or louder', [same, { ...same, sensor: 'ci' }, { ...same, ...high }], {}],
  ['a line that stands for several', [{ ...same, count: 2 }, same], {}],
  ['bare counts', many(60, { ...quiet, text: '' }), {}],
  ['50 loud and 50 quiet lines', [...many(50), ...many(50, quiet)], {}],
  ['52 loud lines', many(52), { demoted: [1, 0] }],
  ['51 loud lines, the oldest of them high', [high, ...many(50)], { demoted: [1] }],
  ['51 loud lines, one of them a repeat', [same, ...many(49), same], { repeated: [0] }],
  ['51 quiet lines', many(51, quiet), { counted: [0] }],
])('the surplus of %s', (_, all, expected) => {
  const found = Object.entries(surplus(notices(all))).map(([status, some]) => [status, ids(some)]);
  expect(Object.fromEntries(found)).toEqual({ repeated: [], demoted: [], counted: [], ...expected });
});

it.each([
  ['context', 9, true],
  ['disclosure', 9, true],
  ['context', 10, false],
  ['git', 9, false],
])('a line of %s from %i is outdated by a reset at 10: %s', (sensor, at, expected) => {
  expect(whyExpired(lineOf(sensor, at), 10, 10) === 'the context was reset').toBe(expected);
});

it('gives room to the lines of git, then to high lines, and otherwise to the oldest', () => {
  expect(ids(loudToShow(notices([high, { rules: GIT.waiting }])))).toEqual([1, 0]);
  expect(ids(loudToShow(notices([{}, high, quiet, {}, high])))).toEqual([1, 4, 0, 3]);
});

it.each([
  ['the strongest first', [1, 2.5, 2].map((magnitude) => ({ ...quiet, magnitude })), [1, 2, 0]],
  ['the newest five of equals', many(7, quiet), [6, 5, 4, 3, 2]],
  ['no loud line and no bare count', [{}, { ...quiet, text: '' }], []],
  ['none of half an hour ago', [{ ...quiet, at: -1 }, quiet], [1]],
])('of quiet lines, shows %s', (_, all, expected) => {
  expect(ids(quietToShow(notices(all), 30 * MINUTE - 1))).toEqual(expected);
});

it('drops a keepwarm line that was held until the cache had lapsed, and no other', () => {
  const late = (sensor, minutes) => whyExpired(lineOf(sensor, 0), 0, minutes * MINUTE) === 'the cache has lapsed';
  expect([late('keepwarm', 9), late('keepwarm', 11), late('git', 11)]).toEqual([false, true, false]);
});

it.each([
  ['start', undefined, ['disclosure', 'keepwarm']],
  ['stop', undefined, ['keepwarm']],
  ['prompt', 'human', ['keepwarm']],
  ['prompt', 'wake', []],
  ['tools', undefined, []],
])('%s by %s outdates the lines of %j', (kind, author, sensors) => {
  const isOutdated = (sensor) => lineOf(sensor, 0).rules.outdatedBy?.includes(occasionOf({ kind, author }));
  expect(Object.keys(SENSORS).filter(isOutdated)).toEqual(sensors);
});
