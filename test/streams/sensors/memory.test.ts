import { of } from 'rxjs';
import { expect, it } from 'vitest';
import { memorySensor, sizeText } from '../../../streams/sensors/memory.js';
import { MINUTE } from '../../support/marbles.js';
import { memoryCheckpoint, observe, valueNow } from '../../support/sensors.js';

const GB = 2 ** 30;
const LARGEST = [
  { pid: 10, program: 'tsc', memory: 5 * GB, owner: { agentId: 1, name: 'api', hasEnded: false } },
  { pid: 11, program: 'firefox', memory: 2 * GB },
  { pid: 12, program: 'vite', memory: GB / 2, owner: { agentId: 2, name: 'web', hasEnded: true } },
];
const told = (free) =>
  `only ${free} of 10 GB of memory is free. Among the largest processes, your session runs tsc (pid 10, 5 GB). Stop any that you started and no longer need`;

/** `free` has [time, gigabytes of ten]. */
function watch(free, port = {}, options = {}) {
  let shortage = port.shortage;
  let begun = 0;
  const sensor = () =>
    memorySensor({
      agentId: 1,
      pools: () => of([{ total: 10 * GB, available: valueNow(free) * GB }]),
      ongoing: () => shortage,
      begin: () => (shortage = { id: ++begun, largest: LARGEST }),
      end: () => (shortage = undefined),
      isRunning: () => true,
      ...port,
    });
  return { lines: observe(sensor, options), begun };
}

it('says nothing, and looks at no process, while a tenth is free', () => {
  expect(watch([[0, 1]])).toEqual({ lines: [], begun: 0 });
});

it('tells once while memory hovers, takes it back on recovery, and tells of the next shortage', () => {
  const free = [5, 0.9, 1.2, 0.5, 1.5, 0.75].map((gigabytes, minute) => [minute * MINUTE, gigabytes]);
  expect(watch(free).lines).toEqual([
    [MINUTE, 5, told('922 MB')],
    [4 * MINUTE, 'withdrawn', 'shortage 1'],
    [5 * MINUTE, 5, told('768 MB')],
  ]);
});

it.each([
  ['that owns none of the largest', { agentId: 3 }],
  ['whose process has ended since', { isRunning: () => false }],
])('says nothing to an agent %s', (_, port) => {
  expect(watch([[0, 0.5]], port)).toEqual({ lines: [], begun: 1 });
});

it("tells the person of everybody's", () => {
  expect(watch([[0, 0.5]], { agentId: 3, isPerson: true }).lines).toEqual([
    [0, 5, 'only 512 MB of 10 GB of memory is free. Largest: tsc 5 GB (api), firefox 2 GB, vite 512 MB (left by web)'],
  ]);
});

it("joins another watcher's shortage, and does not repeat it after a restart", () => {
  const port = { shortage: { id: 7, largest: LARGEST } };
  const checkpoint = memoryCheckpoint();
  expect(watch([[0, 0.5]], port, { checkpoint })).toEqual({ lines: [[0, 5, told('512 MB')]], begun: 0 });
  expect(watch([[0, 0.5]], port, { checkpoint })).toEqual({ lines: [], begun: 0 });
});

it('writes sizes in few digits', () => {
  expect([0, 0.97, 0.99, 1.25, 16].map((size) => sizeText(size * GB)).join()).toBe('0 MB,993 MB,1 GB,1.3 GB,16 GB');
});
