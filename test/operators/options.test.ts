import { adaptivePoll, governor, refractory } from 'attend';
import { expect, it } from 'vitest';

it.each([
  [adaptivePoll, {}, 'interval'],
  [adaptivePoll, { interval: 1000, minInterval: 0 }, 'minInterval'],
  [governor, { cooldown: Number.NaN }, 'cooldown'],
  [governor, { maxPerWindow: 0 }, 'maxPerWindow'],
  [refractory, { threshold: '2' }, 'threshold'],
  [refractory, { absoluteRefractory: -1 }, 'absoluteRefractory'],
])('an operator refuses options that make no sense: case %#', (operator, options, key) => {
  expect(() => operator(options)).toThrow(`expected ${key} to be a number`);
});
