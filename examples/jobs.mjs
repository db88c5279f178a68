// A polled module sensor: says when files arrive in the project's jobs folder.
//
//   sensors:
//     jobs: { module: ./jobs.mjs }
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { defineSensor } from 'attend';

// The read is an argument, so that a test can put an Observable in its place.
export function jobsSensor(read) {
  return defineSensor({
    name: 'jobs',
    description: 'files arriving in jobs/',
    interval: 30_000,
    minInterval: 5_000,
    read,
    diff: (before, now) => (now > before ? [{ magnitude: 3, text: `${now - before} new jobs` }] : []),
  });
}

export default jobsSensor(async ({ cwd }) => (await readdir(join(cwd, 'jobs'))).length);
