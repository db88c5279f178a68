import { expect, it } from 'vitest';
import { Receipts } from '../../src/relay/receipts.js';

it('gives each machine its own receipts once, within what a packet holds', () => {
  const receipts = new Receipts();
  const many = Array.from({ length: 250 }, (_, i) => `${i}`);
  receipts.add('laptop', ['a']);
  receipts.add('build', many);
  receipts.add('laptop', ['b']);
  receipts.add('cloud', []);
  expect(receipts.machines).toEqual(['laptop', 'build']);
  expect(receipts.overflowing).toEqual(['build']);
  expect(receipts.take('laptop')).toEqual(['a', 'b']);
  expect([receipts.take('build'), receipts.take('build')]).toEqual([many.slice(0, 200), many.slice(200)]);
  expect(receipts.machines).toEqual([]);
});
