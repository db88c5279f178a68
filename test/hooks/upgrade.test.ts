import { cpSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { clientSession, isRunning, query, ROOT, sandbox, until, watcherPids, watchersReady } from '../support/index.js';

/** A copy of attend, first on the PATH, that a test may upgrade or remove. */
function installed() {
  const box = sandbox();
  const folder = join(box.home, 'installed');
  for (const path of ['dist/cli', 'package.json']) cpSync(join(ROOT, path), join(folder, path), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const entry = join(folder, 'dist/cli/attend.cjs');
  box.write('~/bin/attend', `#!/bin/sh\nexec '${process.execPath}' '${entry}' "$@"\n`, 0o755);
  box.launcher = 'attend';
  return { box, folder, upgrade: () => box.write(join(folder, 'dist/cli/build-id'), 'newer') };
}

describe('after an upgrade', () => {
  it.each([
    ['by itself, in an idle session', () => {}],
    ['at the next hook', (session) => session.prompt()],
  ])('a watcher steps aside for the new one %s', async (_, act) => {
    const { box, upgrade } = installed();
    const session = await clientSession(box).begin('api');
    await watchersReady(box);
    const [old] = watcherPids(box);
    upgrade();
    await act(session);
    await until(() => !isRunning(old));
    await expect.poll(() => query(box, 'SELECT build FROM leases').map(({ build }) => build)).toEqual(['newer']);
    box.sh('git switch -qc x');
    await expect.poll(async () => (await session.tools()).text).toContain('main → x');
  });

  it('attend run ends, and says why', async () => {
    const { box, upgrade } = installed();
    const run = box.spawn('attend', ['run']);
    await until(() => run.err.includes('watching'));
    upgrade();
    expect([await run.exited, run.err]).toEqual([0, expect.stringContaining('upgraded')]);
  });
});

it('a watcher ends when attend is uninstalled', async () => {
  const { box, folder } = installed();
  await clientSession(box).begin('api');
  await watchersReady(box);
  const [pid] = watcherPids(box);
  rmSync(folder, { recursive: true });
  await expect.poll(() => isRunning(pid)).toBe(false);
});
