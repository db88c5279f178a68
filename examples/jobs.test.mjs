import { pipeline } from 'attend';
import { map } from 'rxjs';
import { TestScheduler } from 'rxjs/testing';
import { expect, it } from 'vitest';
import { jobsSensor } from './jobs.mjs';

it('says how many jobs arrived since the last poll', () => {
  new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run(({ cold, expectObservable }) => {
    const counts = [1, 3];
    const jobs = jobsSensor(() => cold('n', { n: counts.shift() }));
    const lines = pipeline([jobs]).pipe(map(([{ observations }]) => observations[0].text));

    // The second poll comes after 30 s, and the event lane gathers for 200 ms.
    expectObservable(lines, '40s !').toBe('30s 200ms a', { a: '2 new jobs' });
  });
});
