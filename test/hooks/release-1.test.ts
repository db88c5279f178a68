import { cpSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import {
  clientSession,
  isRunning,
  occurrences,
  query,
  ROOT,
  sandbox,
  shortPathOpen,
  until,
  watcherPids,
  watchersReady,
} from '../support/index.js';
import { buildRelease1, hasRelease1 } from '../support/release-1.js';

let release1: string;

beforeAll(() => {
  if (hasRelease1) release1 = buildRelease1();
}, 120_000);

/** Installs a build in the sandbox, over whatever has that name, and returns its command. */
function install(box, name, from, buildId = undefined) {
  const folder = join(box.home, name);
  for (const path of ['dist', 'node_modules']) rmSync(join(folder, path), { recursive: true, force: true });
  for (const path of ['dist/cli', 'package.json']) cpSync(join(from, path), join(folder, path), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  if (buildId) box.write(join(folder, 'dist/cli/build-id'), buildId);
  return `'${process.execPath}' '${folder}/dist/cli/attend.cjs'`;
}

/** Every watcher that runs from an installation in this sandbox, whatever the store says. */
function watchers(box) {
  const rows = box.sh('ps -Aww -o pid=,args=').split('\n');
  return rows
    .filter((row) => row.includes(` ${box.home}/`) && row.includes('attend.cjs watcher '))
    .map((row) => Number.parseInt(row, 10));
}

function home() {
  const box = sandbox();
  onTestFinished(async () => {
    await box.stop();
    await until(() => watchers(box).length === 0);
  });
  return box;
}

describe.runIf(hasRelease1)('release 1', () => {
  it('is upgraded in place with no init: no mail is lost, its waiter still wakes, and one watcher is left', async () => {
    const box = home();
    const attend = install(box, 'installed', release1);
    box.write('~/bin/attend', `#!/bin/sh\nexec ${attend} "$@"\n`, 0o755);
    box.sh('mkdir ~/.claude && attend init claude');
    box.launcher = join(box.home, '.local/share/attend/attend');
    const env = { CLAUDE_CODE_SESSION_ATTENDED: '1' };
    const [busy, idle] = [
      await clientSession(box, 'claude', { env }).begin('busy'),
      await clientSession(box, 'claude', { env }).begin('idle'),
    ];
    await busy.prompt();
    const waiter = idle.hook('stop', {}, '--wait');
    await until(() => query(box, 'SELECT 1 FROM sessions WHERE waiter IS NOT NULL').length);
    await until(() => query(box, "SELECT 1 FROM sensors WHERE sensor = 'git'").length === 2);
    const old = watchers(box);
    expect(old).toHaveLength(2);
    box.sh('attend send --to busy before-upgrade');

    install(box, 'installed', ROOT);
    box.sh('attend send --to busy during-upgrade');
    await busy.tools();
    await until(() => !old.some(isRunning));
    await expect.poll(() => watchers(box).length === 1 && watchers(box)[0] === watcherPids(box)[0]).toBe(true);
    box.sh('attend send --to idle after-upgrade');
    expect((await waiter).code).toBe(2);
    await idle.prompt();
    await busy.tools();
    const counts = ['before', 'during', 'after'].map((when) => occurrences(busy.heard + idle.heard, `${when}-upgrade`));
    expect(counts).toEqual([1, 1, 1]);
    expect(readFileSync(box.launcher, 'utf8')).toContain('hand_over');
  });

  it("sends and reads on this build's store, and its mail is in the launcher's very next hook", async () => {
    const box = home();
    const old = install(box, 'old', release1);
    const session = await clientSession(box).begin('api');
    for (const word of ['first', 'second']) {
      await shortPathOpen(box, session);
      box.sh(`${old} send --to api ${word}`);
      expect((await session.tools()).text).toContain(word);
    }
    box.attend('send --to api third');
    expect(box.sh(`${old} attention --agent api`)).toContain('third');
    expect((await session.tools()).text).not.toContain('third');
  });

  it('and this build, hooked side by side, do not take turns to evict each other', async () => {
    const box = home();
    const [old, current] = [install(box, 'old', release1), install(box, 'new', ROOT)];
    box.launcher = '$(cat ~/command)';
    const session = clientSession(box);
    const through = (command, hook) => {
      box.write('~/command', command.replaceAll("'", ''));
      return hook();
    };
    await through(old, () => session.begin('api'));
    await until(() => query(box, "SELECT 1 FROM sensors WHERE sensor = 'git'").length);
    await through(current, session.prompt);
    await expect.poll(() => watchers(box)).toEqual(watcherPids(box));
    const [watcher, posts] = [watchers(box), query(box, 'SELECT id, process FROM watchers')];
    for (const command of [old, current, old, current]) {
      await through(command, session.tools);
      expect([watchers(box), query(box, 'SELECT id, process FROM watchers')]).toEqual([watcher, posts]);
    }
    box.sh('git switch -qc x');
    await expect.poll(async () => (await through(old, session.tools)).text).toContain('main → x');
  });
});

it('a newer build takes over from an older one, and never the reverse', async () => {
  const box = home();
  const [older, newer] = ['0.9.0+2', '0.10.0+1'].map((id) =>
    clientSession(box, 'claude', { launcher: install(box, id, ROOT, id) }),
  );
  await older.start();
  await watchersReady(box);
  const [first] = watcherPids(box);
  await newer.start();
  const [second] = watcherPids(box);
  await until(() => !isRunning(first));
  await older.prompt();
  expect([watchers(box), query(box, 'SELECT build FROM leases')]).toEqual([[second], [{ build: '0.10.0+1' }]]);
  await watchersReady(box);
  box.sh('git switch -qc x');
  await expect.poll(async () => (await older.tools()).text).toContain('main → x');
});
