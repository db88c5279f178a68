import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ENTRY, isRunning, psField, sandbox, until } from '../support/index.js';
import { countUnderLock, killAtRandom } from './lock-contest.ts';

const UNSHARE = ['--map-root-user', '--pid', '--fork', '--mount-proc', '--kill-child'];
const hasNamespaces = spawnSync('unshare', [...UNSHARE, 'true']).status === 0;
const UNTIL_GO = 'echo $$; until [ -e ~/go ] || [ ! -d ~ ]; do sleep 0.02; done';

const under = (flags, script) => ['lock', ...flags.split(' '), '--', 'sh', '-c', script];
const isFree = (box, flags = 'db', given = {}) => box.attend(under(`${flags} --wait 0`, ':'), given).code === 0;

async function holding(box, flags, script = UNTIL_GO) {
  const holder = box.start(under(flags, script));
  await until(
    () => holder.out,
    () => holder.err,
  );
  return holder;
}

async function waiting(box, flags, script = ':') {
  const waiter = box.start(under(flags, script));
  await until(() => waiter.err);
  return waiter;
}

describe('attend lock', () => {
  it('passes on stdio, arguments, the environment and the exit code', () => {
    const box = sandbox();
    const script = 'cat; printf "[%s]" "$0" "$@"; echo oops >&2; exit 7';
    expect(box.attend([...under('db', script), '--wait', '', '- $a', '--'], { input: 'in' })).toEqual({
      code: 7,
      out: 'in[--wait][][- $a][--]',
      err: 'oops\n',
    });
    const { out } = box.attend('lock db -- env', { env: { 'INPUT_NODE-VERSION': '$2 "0' } });
    expect(out).toContain('INPUT_NODE-VERSION=$2 "0\n');
    expect(out).not.toContain('CARRIED');
    expect(box.attend(under('db', 'kill $$'))).toEqual({ code: 143, out: '', err: '' });
    expect(box.attend('lock db -- nonesuch')).toMatchObject({ code: 127, err: expect.stringContaining('nonesuch') });
    expect(box.attend('locks').out).toBe('No locks are held.\n');
  });

  it.each(['INT', 'TERM'])('passes on SIG%s, and holds on while the command tidies up', async (signal) => {
    const box = sandbox();
    const holder = await holding(box, 'db', `trap 'echo caught' ${signal}; ${UNTIL_GO}; exit 5`);
    holder.child.kill(`SIG${signal}`);
    await until(() => holder.out.includes('caught'));
    expect(isFree(box)).toBe(false);
    box.write('~/go', '');
    expect(await holder.exited).toBe(5);
  });

  it('serves in order of arrival, and says who holds it', async () => {
    const box = sandbox();
    await holding(box, 'db --agent api');
    const queue = [];
    for (const name of ['c', 'a', 'd', 'b'])
      queue.push(await waiting(box, `DB --agent ${name}`, `echo ${name} >> ~/order`));
    expect(queue[2].err).toMatch(/api has held lock db for \d+s \(sh -c .*\), with 2 waiting ahead of you/);
    expect(box.attend('locks').out).toMatch(/db +api +\d+s +sh -c .* c \d+s, a \d+s, d \d+s, b \d+s/);
    const late = box.attend(under('db --wait 50ms', 'echo ran'));
    expect(late).toMatchObject({ code: 3, out: '', err: expect.stringMatching(/not run: api has held lock db/) });
    queue[1].child.kill('SIGKILL');
    box.write('~/go', '');
    await Promise.all(queue.map(({ exited }) => exited));
    expect(readFileSync(join(box.home, 'order'), 'utf8')).toBe('c\nd\nb\n');
  });

  it("spans a project's worktrees, and with --user every project", async () => {
    const box = sandbox();
    await holding(box, 'db');
    await holding(box, 'gpu --user');
    expect(isFree(box, 'db', { cwd: box.worktree('cart') })).toBe(false);
    const elsewhere = { cwd: join(box.home, 'bin') };
    expect([isFree(box, 'db', elsewhere), isFree(box, 'gpu --user', elsewhere)]).toEqual([true, false]);
    expect(box.json('locks', elsewhere).locks).toMatchObject([{ name: 'gpu', user: true }]);
  });

  it('can be taken again from inside, also without its variable, and stays held afterwards', async () => {
    const box = sandbox();
    const again = 'attend lock db --wait 5s -- true';
    await holding(box, 'db', `${again} && env -u ATTEND_HOLDS ${again} && { ${UNTIL_GO}; }`);
    expect(isFree(box)).toBe(false);
  });

  it('ends a deadlock of two locks', async () => {
    const box = sandbox();
    const both = [
      await holding(box, 'a --agent api', `${UNTIL_GO}; attend lock b --agent api -- true`),
      await holding(box, 'b --agent web', `${UNTIL_GO}; attend lock a --agent web -- true`),
    ];
    box.write('~/go', '');
    expect((await Promise.all(both.map(({ exited }) => exited))).sort()).toEqual([0, 3]);
    expect(both.map(({ err }) => err).join()).toMatch(/deadlock.*(api → web → api|web → api → web)/);
  });

  it('lasts as long as the command when attend is killed, not as long as its daemon, and the death is posted', async () => {
    const box = sandbox();
    box.attend('join coordination:inconsistency --agent lead');
    const daemon = '(until [ -e ~/stop ] || [ ! -d ~ ]; do sleep 0.05; done) >/dev/null 2>&1 &';
    const holder = await holding(box, 'db --agent api', `${daemon} exec 3>&-; ${UNTIL_GO}`);
    holder.child.kill('SIGKILL');
    await until(() => !isRunning(holder.pid));
    const next = await waiting(box, 'db');
    box.write('~/go', '');
    expect(await next.exited).toBe(0);
    box.write('~/stop', '');
    expect(box.attend('attention --agent lead').out.match(/lock db \(api\) died/g)).toHaveLength(1);
  });

  it('ends the command if its keeper is killed', async () => {
    const box = sandbox();
    const holder = await holding(box, 'db');
    process.kill(Number(psField(Number(holder.out), 'ppid')), 'SIGKILL');
    expect(await holder.exited).toBe(137);
    expect([isRunning(Number(holder.out)), isFree(box)]).toEqual([false, true]);
  });

  it.runIf(hasNamespaces)('sees holders and waiters in other pid namespaces live and die', async () => {
    const box = sandbox();
    const walled = (script) => box.spawn('unshare', [...UNSHARE, 'sh', '-c', script]);
    const lock = `'${process.execPath}' '${ENTRY}' lock db --`;
    const holder = walled(
      `${lock} sh -c 'touch ~/held; exec sleep 60' & read go; kill -9 $!; wait; echo killed; read go`,
    );
    await until(() => existsSync(join(box.home, 'held')));
    holder.child.stdin.write('\n');
    await until(() => holder.out);
    const waiter = walled(`${lock} true`);
    await until(() => waiter.err);
    const last = await waiting(box, 'db --wait 5s');
    expect(last.err).toContain('1 waiting ahead');
    for (const { child } of [waiter, holder]) child.kill('SIGKILL');
    expect(await last.exited).toBe(0);
  });

  it.each([
    ['lock db true', 'put -- between'],
    ['lock -- echo true', 'put -- between'],
    ['lock db --', 'command'],
    ['lock a/b -- true', 'no valid lock name'],
    ['lock db --wait soon -- true', '--wait expects'],
  ])('refuses %s', (args, cause) => {
    expect(sandbox().attend(args)).toMatchObject({ code: 2, err: expect.stringContaining(cause) });
  });

  it('loses no addition among contenders', async () => {
    expect(await countUnderLock(sandbox(), 4, 4)).toBe(16);
  });

  it('never lets commands overlap under random kills', async () => {
    const result = await killAtRandom(sandbox(), { contenders: 4, rounds: 5, seed: 1 });
    expect(result).toMatchObject({ overlaps: [], failures: [] });
    expect(Math.min(result.killed, result.finished)).toBeGreaterThan(0);
  });
});
