import { readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { isRunning, NO_COOLDOWNS, occurrences, sandbox, until } from '../support/index.js';

const FAILED_MAKE = '[attend sensor=processes priority=medium] make exited (failure, code 2).';
const MAKEFILE = 'all:\n\t@sleep 0.05; false\n';

describe('attend run, on git', () => {
  it('prints a branch switch, sends a lone commit to stderr, and leaves the index alone', async () => {
    const box = sandbox();
    box.sh('touch -t 202001010000 README.md');
    const index = () => statSync(join(box.repo, '.git/index')).ctimeMs;
    const untouched = index();
    const run = await box.run();
    expect(index()).toBe(untouched);

    box.sh('git commit -q --allow-empty -m two');
    await expect.poll(() => run.err).toMatch(/^\[attend\] quiet \(git\): new commits on main \(HEAD \w{7} → \w{7}\)$/m);
    box.sh('git switch -qc x');
    await expect.poll(() => run.out).toMatch(/^\[attend sensor=git priority=medium\] branch changed: main → x\n/);
    await expect.poll(() => box.json('log --sensor git').entries.map(({ fate }) => fate)).toEqual(['quiet', 'printed']);
  });

  it.each(['origin/release/2', 'trunk'])('hears at once that its upstream %s has moved', async (upstream) => {
    const box = sandbox();
    const ref = `refs/${upstream.startsWith('origin') ? 'remotes' : 'heads'}/${upstream}`;
    box.sh(`git remote add origin .; git update-ref ${ref} HEAD; git branch -qu ${upstream}; git pack-refs --all`);
    box.config('sensors: { git: { interval: 1h, min_interval: 1h } }');
    const run = await box.run();
    box.sh(`git update-ref ${ref} "$(git commit-tree -p HEAD -m two 'HEAD^{tree}')"`);
    await expect.poll(() => run.err).toContain('on upstream (now 1 behind)');
  });

  it('prints a second switch when the refractory ends', async () => {
    const box = sandbox();
    box.config('governor: { base_cooldown: 0 }\nengagement: { absolute_refractory: 3s }');
    const run = await box.run();
    box.sh('git switch -qc x');
    await until(() => run.out.includes('main → x'));
    box.sh('git switch -qc y');
    await expect.poll(() => run.out).toContain('x → y');
  });

  it('after a restart prints what was held and what changed meanwhile, and repeats nothing', async () => {
    const box = sandbox();
    const first = await box.run();
    box.sh('git switch -qc x');
    await until(() => first.out);
    box.sh('git switch -qc y');
    await expect.poll(() => box.attend('log').out).toMatch(/held: refractory +branch changed: x → y/);
    first.child.kill('SIGKILL');
    box.config(NO_COOLDOWNS);
    box.sh('git switch -qc z');
    const second = await box.run();
    await expect.poll(() => second.out.match(/\w+ → \w+/g)).toEqual(['x → y', 'y → z']);
  });

  it('says why git is not watched outside a repository, and starts when the folder becomes one', async () => {
    const box = sandbox();
    const cwd = join(box.write('~/plain/file', ''), '..');
    expect(box.json('sensors', { cwd }).sensors.filter(({ state }) => state === 'failing')).toMatchObject([
      { name: 'git', reason: expect.stringContaining('not in a git repository') },
    ]);
    const run = await box.run('', { cwd });
    box.sh('git init -qb main', { cwd });
    await until(() => run.err.includes('git: recovered'));
    box.sh('git switch -qc x', { cwd });
    await expect.poll(() => run.out).toContain('main → x');
  });

  it('runs the other sensors without git and ps', async () => {
    const box = sandbox();
    symlinkSync('/bin/bash', join(box.home, 'bin/bash'));
    box.config(`sensors: { hi: { script: ${box.write('~/hi.sh', 'echo "3|hello"')} } }`);
    const env = { PATH: join(box.home, 'bin') };
    const run = await box.run('', { env });
    await expect.poll(() => run.out).toContain('hello');
    const { out } = box.attend('sensors', { env });
    expect(out).toContain('git is failing: git is not installed');
    expect(out).toContain('processes is failing: ps is not installed');
  });
});

describe('attend run, on builds', () => {
  it('reports a short failing make once, to its project alone', async () => {
    const box = sandbox();
    box.config(NO_COOLDOWNS);
    box.write('Makefile', MAKEFILE);
    const elsewhere = { cwd: join(box.write('~/other/file', ''), '..') };
    const [run, other] = await Promise.all([box.run(), box.run('', elsewhere)]);
    expect(box.attend('build -- make')).toMatchObject({ code: 2, err: expect.stringContaining('Error 1') });
    await expect.poll(() => run.out).toContain(FAILED_MAKE);
    expect(readFileSync(join(box.state, 'last-build-status'), 'utf8')).toMatch(/^make\|2\|\d{10}\n$/);

    box.sh(`echo "cargo build|101|$(date +%s)" > ${box.state}/last-build-status`);
    await until(() => [run, other].every(({ out }) => out.includes('cargo exited (failure, code 101)')));
    expect([run, other].map(({ out, err }) => occurrences(out + err, 'make exited'))).toEqual([1, 0]);
  });

  it('sees npm run as npm, with its children folded in', async () => {
    const box = sandbox();
    box.config('sensors: { processes: { interval: 0.2 } }');
    box.write(
      'wait.js',
      'setInterval(() => require("fs").existsSync("../stop") && process.exit(), 20); console.log("up")',
    );
    box.write('package.json', '{"scripts":{"dev":"node wait.js"}}');
    const run = await box.run();
    const npm = box.spawn('npm', ['run', 'dev']);
    await until(() => run.err.includes('npm started') && npm.out.includes('up'));
    box.write('~/stop', '');
    await expect.poll(() => run.err).toContain('npm exited. Use');
    expect(run.err).not.toContain('node');
  });

  it('passes on stdin, signals and a missing command', async () => {
    const box = sandbox();
    expect(box.attend('build cat -u', { input: 'in' })).toEqual({ code: 0, out: 'in', err: '' });
    expect(box.attend('build -- no-such-tool')).toMatchObject({
      code: 127,
      err: 'attend: no-such-tool: command not found\n',
    });
    const build = box.start(['build', '--', 'sh', '-c', 'echo up; exec sleep 60']);
    await until(() => build.out);
    build.child.kill('SIGTERM');
    expect(await build.exited).toBe(143);
  });
});

describe('the end of a run', () => {
  it.each(['SIGINT', 'SIGTERM', 'closed stdout'])('is clean after %s, with no child left', async (cause) => {
    const box = sandbox();
    box.config(`sensors: { hang: { script: ${box.write('~/hang.sh', 'sleep 60 & echo $! $$ > ~/pids; wait')} } }`);
    const run = await box.run();
    const pids = await until(() => box.sh('cat ~/pids 2>/dev/null || true').match(/\d+/g));
    if (cause === 'closed stdout') {
      run.child.stdout.destroy();
      box.sh('git switch -qc x');
    } else run.child.kill(cause);
    expect(await run.exited).toBe(0);
    expect(run.err).not.toMatch(/EPIPE|\n\s+at /);
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
  });
});
