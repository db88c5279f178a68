import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { stopRelay } from '../support/nats.ts';
import { createSandbox } from '../support/sandbox.ts';
import { stopWatchers, watcherPids } from '../support/watchers.ts';

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.ceil(values.length * share) - 1)];
export const median = (values) => percentile(values, 0.5);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const range = (length) => Array.from({ length }, (_, i) => i);

/** The milliseconds that a whole process takes. */
export function timed(box, [file, ...args], { input = '', env = {}, cwd = box.repo, prints = /(?:)/ } = {}) {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(file, args, {
    cwd,
    input,
    env: { ...box.env, ...env },
    maxBuffer: 2 ** 28,
  });
  if (status !== 0) throw new Error(`${args.join(' ')} exited with ${status}: ${stderr}`);
  const elapsed = performance.now() - started;
  if (!prints.test(stdout)) throw new Error(`${args.join(' ')} printed "${stdout}": expected ${prints}`);
  return elapsed;
}

export function emptyNode(box) {
  const file = box.write('~/empty.cjs', '');
  return () => timed(box, [process.execPath, file]);
}

/** Runs the two by turns, so that whatever else the machine does weighs on both. */
export function paired(subject, baseline, pairs = 120) {
  const WARM_UP = 3;
  const times = range(pairs + WARM_UP)
    .map((i) => (i % 2 ? [subject(), baseline()] : [baseline(), subject()].reverse()))
    .slice(WARM_UP);
  const [ours, theirs] = [0, 1].map((side) => median(times.map((pair) => pair[side])).toFixed(0));
  return { value: median(times.map(([a, b]) => a / b)), detail: `${ours} ms against ${theirs} ms` };
}

export const megabytesOf = (pid) =>
  Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
export const openFilesOf = (pid) => readdirSync(`/proc/${pid}/fd`).length;

/** Empty for a process that has just ended. */
function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes(error.code)) return '';
    throw error;
  }
}

/** A page that processes share is divided among them, so these add up. */
export const proportionalMegabytesOf = (pid) =>
  Number(/^Pss:\s+(\d+)/m.exec(procFile(pid, 'smaps_rollup'))?.[1] ?? 0) / 1024;

/** Its own, and that of the children which it has waited for. */
export const cpuMillisecondsOf = (pid) =>
  10 * sum(procFile(pid, 'stat').split(') ')[1]?.split(' ').slice(11, 15).map(Number) ?? []);

/** The percentage of one core that the listed processes use during the work. */
export async function coreShare(box, list, work) {
  const used = () => new Map(list().map((pid) => [pid, cpuMillisecondsOf(pid)]));
  const [watchers, before, started] = [watcherPids(box), used(), performance.now()];
  await work();
  const after = used();
  if (watchers.length === 0 || !watchers.every((pid) => after.has(pid))) throw new Error('the watcher did not last');
  const milliseconds = sum([...after].map(([pid, total]) => total - (before.get(pid) ?? 0)));
  return (100 * milliseconds) / (performance.now() - started);
}

export async function inSandbox(work) {
  const box = createSandbox();
  process.env.HOME = box.home;
  try {
    return await work(box);
  } finally {
    await stopRelay(box);
    await box.stop();
    await stopWatchers(box);
  }
}

/** Prints one figure against its target, and fails the run on a miss. */
export function report(measure, { value, detail = '' }, unit, { atMost = Infinity, atLeast = -Infinity } = {}) {
  const met = value <= atMost && value >= atLeast;
  const bound = atMost < Infinity ? `≤ ${atMost}` : `≥ ${atLeast}`;
  const hasTarget = atMost < Infinity || atLeast > -Infinity;
  const figure = `${Math.abs(value) >= 100 || Number.isInteger(value) ? value.toFixed(0) : value.toPrecision(3)}${unit}`;
  const verdict = hasTarget ? `${met ? 'met ' : 'MISS'} ${bound}${unit}` : '';
  console.log(`${measure.padEnd(58)} ${figure.padStart(9)}  ${verdict.padEnd(15)} ${detail}`.trimEnd());
  if (!met) process.exitCode = 1;
}
