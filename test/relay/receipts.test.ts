import { from } from 'rxjs';
import { expect, it } from 'vitest';
import { gatherReceipts } from '../../src/relay/receipts.js';
import { marbles, record } from '../support/marbles.js';

const TAKEN = { a: { from: 'x', id: '1' }, b: { from: 'y', id: '2' }, c: { from: 'x', id: '3' } };

it('gives each machine one receipt, 400 ms after the first entry', () =>
  marbles(({ cold, expectObservable }) => {
    const receipts = cold('a 99ms b 99ms c 799ms b', TAKEN).pipe(gatherReceipts());
    expectObservable(receipts).toBe('400ms (xy) 996ms y', {
      x: { to: 'x', taken: ['1', '3'] },
      y: { to: 'y', taken: ['2'] },
    });
  }));

it('gives none for nothing, and none after an error or an unsubscribe', () =>
  marbles(({ cold, expectObservable }) => {
    expectObservable(cold('-|').pipe(gatherReceipts())).toBe('-|');
    expectObservable(cold('a#', TAKEN).pipe(gatherReceipts())).toBe('-#');
    expectObservable(cold('a', TAKEN).pipe(gatherReceipts()), '^ 99ms !').toBe('');
  }));

it('keeps a receipt within what a packet may hold', () => {
  const many = Array.from({ length: 450 }, (_, i) => ({ from: 'x', id: `${i}` }));
  expect(record(() => from(many).pipe(gatherReceipts())).map(([, { taken }]) => taken.length)).toEqual([200, 200, 50]);
});
