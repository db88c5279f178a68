import fc from 'fast-check';
import { ignoreElements, merge, mergeMap, of, timer } from 'rxjs';
import { describe, expect, it, vi } from 'vitest';
import { parseScriptOutput, scriptSensor } from '../../../streams/sensors/script.js';
import { MINUTE } from '../../support/marbles.js';
import { memoryCheckpoint, observe, reading } from '../../support/sensors.js';

describe('script sensor', () => {
  it('skips a line that the previous poll also printed, and notes that once', () => {
    const outputs = [
      [0, '3|red\n'],
      [1, '3|red\n2|slow'],
      [1.2 * MINUTE, ''],
      [2 * MINUTE, '3|red'],
    ];
    expect(observe(() => scriptSensor('ci', reading(outputs)))).toEqual([
      [0, 3, 'red'],
      [MINUTE, 2, 'slow'],
      [MINUTE, 3, 'red', 'skipped'],
      [2 * MINUTE, 3, 'red'],
      [2.25 * MINUTE, 3, 'red', 'skipped'],
    ]);
  });

  it('skips bad lines with one warning', () => {
    const warn = vi.fn();
    const outputs = [
      [0, 'junk\n-1|x\n3|\n1|a|b'],
      [1, 'other junk'],
    ];
    expect(observe(() => scriptSensor('ci', reading(outputs)), { warn })).toEqual([[0, 1, 'a|b']]);
    expect(warn.mock.calls).toEqual([['skipped a line: expected magnitude|text, got "junk"']]);
  });

  it.each([
    '\ufeff2.5|hi\r\n',
    '\n\n 2.5 | hi \n',
    '"2.5"|hi',
    '2,5|hi',
    '2.5E+00|hi',
    '25e-1|hi',
    '"2.5"|"hi"',
    '"2.5|hi"',
    '\x1b[32m2.5|hi\x1b[0m',
    '2.5|hi\0',
  ])('reads %j like a clean line', (output) => {
    expect(parseScriptOutput(output)).toEqual({ observations: [{ magnitude: 2.5, text: 'hi' }] });
  });

  it('keeps the quotes that belong to the text', () => {
    expect(parseScriptOutput('3|"main" is behind "next"').observations[0].text).toBe('"main" is behind "next"');
  });

  it('finds a good line among any others', () =>
    fc.assert(
      fc.property(fc.string({ unit: 'binary' }), fc.nat(99), fc.lorem(), (noise, magnitude, text) => {
        expect(parseScriptOutput(`${noise}\n${magnitude}|${text}\n${noise}`).observations).toContainEqual({
          magnitude,
          text,
        });
      }),
    ));
});

describe('a script with repeat', () => {
  it('makes a line news at each poll that prints it', () => {
    const outputs = [
      [0, '3|a job came in'],
      [1.1 * MINUTE, ''],
    ];
    expect(observe(() => scriptSensor('jobs', reading(outputs), { repeat: true }))).toEqual([
      [0, 3, 'a job came in'],
      [MINUTE, 3, 'a job came in'],
    ]);
  });

  it.each([
    [true, [MINUTE]],
    [false, [1000]],
  ])('set to %s is heard by a latecomer at %j', (repeat, expected) => {
    const sharedPolls = new Map();
    const sensor = scriptSensor('jobs', () => of('3|job'), { shared: 'here', repeat });
    const view = (context) => sensor.observe({ ...context, sharedPolls, checkpoint: memoryCheckpoint() });
    const late = (context) => timer(1000).pipe(mergeMap(() => view(context)));
    const both = (context) => merge(view(context).pipe(ignoreElements()), late(context));
    const heard = observe(() => ({ ...sensor, observe: both }), { duration: MINUTE + 1 });
    expect(heard.filter((line) => !line.includes('skipped')).map(([time]) => time)).toEqual(expected);
  });
});
