import { describe, expect, it } from 'vitest';
import { sandbox } from '../support/index.js';

const text = (second) => `one\n${second}\nthree\nfour\nfive\nsix\nseven\n`;

/** Two worktrees beside the main one, and no agent. */
function project() {
  const box = sandbox();
  box.write('src/db.ts', text('two'));
  box.write('logo.png', '\0logo');
  box.sh('git add . && git commit -qm files');
  return { box, api: box.worktree('api'), web: box.worktree('web') };
}

describe('attend overlap --check', () => {
  it('exits 3 on a conflict between any two worktrees, whoever asks', () => {
    const { box, api, web } = project();
    box.write(`${api}/src/db.ts`, text('api'));
    box.write(`${web}/src/db.ts`, `${text('two')}eight\n`);
    expect(box.attend('overlap --check')).toEqual({ code: 0, out: 'No conflicts found.\n', err: '' });
    box.write(`${web}/src/db.ts`, text('web'));
    const { code, out } = box.attend('overlap --check', { env: { ATTEND_AGENT: 'bystander' } });
    expect([code, out]).toEqual([3, expect.stringMatching(/conflict +src\/db.ts:2 +api \(api\) +web \(web\)/)]);
    expect(box.attend('overlap --check --json').code).toBe(3);
  });

  it('stops a push from a pre-push hook until the conflict with the trunk is resolved', () => {
    const { box, web } = project();
    box.write('.git/hooks/pre-push', '#!/bin/sh\ntest -n "$GIT_DIR" && exec attend overlap --check\n', 0o755);
    box.write('src/db.ts', text('main'));
    box.write(`${web}/src/db.ts`, text('web'));
    box.sh('git init -q --bare ../remote && git commit -qam main && git -C ../web commit -qam web');
    const push = () => box.sh('git push -q ../remote web 2>&1 && echo pushed || echo refused', { cwd: web });
    expect(push()).toMatch(/conflict +src\/db.ts:2 +web \(web\) +main \(trunk\).*refused/s);
    box.sh('git merge -q -X ours main', { cwd: web });
    expect(push()).toBe('No conflicts found.\npushed\n');
  });

  it('says on stderr what an old git could not check, and doctor says why', () => {
    const { box, api, web } = project();
    for (const tree of [api, web]) box.write(`${tree}/src/db.ts`, text(tree));
    const git = box.sh('command -v git').trim();
    box.write(
      '~/bin/git',
      `#!/bin/sh\ncase "$*" in *' version') echo git version 2.34.1;; *) exec ${git} "$@";; esac\n`,
      0o755,
    );
    const { code, err } = box.attend('overlap --check');
    expect([code, err]).toEqual([
      0,
      expect.stringContaining('not checked: api (api) and web (web) both changed src/db.ts'),
    ]);
    expect(box.attend('doctor').out).toMatch(/warning +git +2.34.1 cannot merge/);
  });

  it('names a configured trunk that does not exist, as doctor does', () => {
    const { box } = project();
    box.config('sensors: { overlap: { trunk: mian } }');
    const complaint = 'sensors.overlap.trunk is "mian", but this repository has no such branch';
    expect(box.attend('overlap --check').err).toContain(complaint);
    expect(box.attend('doctor').out).toContain(complaint);
    box.sh('git branch mian');
    expect(box.attend('overlap').err).toBe('');
  });
});

describe('attend overlap FILE', () => {
  it('shows both sides of each hunk, with nothing that steers a terminal', () => {
    const { box, api, web } = project();
    const hostile = '  \x1b[2Japi\x07\rover';
    box.write(`${api}/src/db.ts`, text(`${hostile}\nmore`));
    box.write(`${web}/src/db.ts`, text('two').replace('two\n', ''));
    expect(box.attend('overlap db.ts', { cwd: `${web}/src` }).out.split('\n')).toEqual([
      'Conflict in src/db.ts between api (api) and web (web)',
      '',
      'api (api), src/db.ts:2-3',
      '     2    api ⏎ over',
      '     3  more',
      'web (web), src/db.ts:1',
      '        (no lines)',
      '',
    ]);
    const sides = [
      { lines: [2, 3], text: [hostile, 'more'] },
      { lines: [1, 1], text: [] },
    ];
    expect(box.json('overlap ../api/src/db.ts').overlaps).toMatchObject([{ binary: false, hunks: [{ sides }] }]);
  });

  it.each([
    ['one side', 'src/db.ts'],
    ['both sides', 'lib/store.ts'],
  ])('takes either name of a file that %s renamed', (_, webName) => {
    const { box, api, web } = project();
    for (const [tree, name] of [
      [api, 'lib/store.ts'],
      [web, webName],
    ]) {
      box.sh('rm src/db.ts', { cwd: tree });
      box.write(`${tree}/${name}`, text(tree.slice(-3)));
    }
    for (const name of ['src/db.ts', 'lib/store.ts']) {
      expect(box.attend(['overlap', name]).out).toMatch(new RegExp(`lib/store.ts:2\n +2  api\nweb .*, ${webName}:2\n`));
    }
  });

  it('says why there is nothing to show', () => {
    const { box, api, web } = project();
    for (const tree of [api, web]) box.write(`${tree}/logo.png`, `\0${tree}`);
    box.write(`${api}/src/db.ts`, text('api'));
    box.write(`${web}/src/db.ts`, `${text('two')}eight\n`);
    expect(box.attend('overlap logo.png').out).toContain('It is binary');
    expect(box.attend('overlap src/db.ts').out).toContain('it merges cleanly');
    expect(box.attend('overlap README.md --check')).toMatchObject({ code: 0, out: 'No conflict in README.md.\n' });
    for (const [path, cause] of [
      ['typo.ts', 'no file typo.ts'],
      ['.', 'is a folder'],
      ['../bin/attend', 'not in a worktree'],
    ]) {
      expect(box.attend(['overlap', path])).toMatchObject({ code: 2, err: expect.stringContaining(cause) });
    }
  });
});
