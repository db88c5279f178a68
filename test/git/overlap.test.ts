import { readdirSync, writeFileSync } from 'node:fs';
import { firstValueFrom, NEVER } from 'rxjs';
import { describe, expect, it, vi } from 'vitest';
import { asking } from '../../src/git/git.ts';
import { Comparer } from '../../src/git/merge/comparer.js';
import { ScratchFolder } from '../../src/git/merge/scratch.js';
import { gitStatus } from '../../src/git/status.js';
import { sandbox } from '../support/simulated/index.ts';
import { contentsOf, prepared, replaceLine } from './prepared.ts';

const edit = (line, word, file = 'db.ts') => replaceLine(line, word, file);
const COMMIT = 'git add -A && git commit -qm work';
const onMain = (script) => `(cd ../shop; ${script})`;

const FILES = `seq 60 > db.ts; seq 9 > package-lock.json; printf 'a\\0b' > logo.png; seq 9 > notes.txt; ${COMMIT}
  git worktree add -qb web ../web; git worktree add -qb api ../api`;

function worktrees(ignore) {
  const box = prepared(FILES);
  const ours = `${box.home}/web`;
  const theirs = `${box.home}/api`;
  const host = box.host();
  const comparer = new Comparer(host, `${box.repo}/.git`, { ignore });
  const compare = (deadline = Infinity) =>
    firstValueFrom(
      asking(async (ask) => {
        const seen = [];
        for (const worktree of [ours, theirs]) seen.push({ worktree, ...(await ask(gitStatus(host, worktree))) });
        return comparer.compare(seen, { ask, deadline, wants: (worktree) => worktree === ours });
      }),
    );
  const brief = ({ file, conflict, lines, ours, theirs, pair, landedFrom }) => {
    const trunk = pair.theirs.worktree
      ? ''
      : `${[pair.theirs.branch, ...landedFrom.map((tree) => tree.split('/').at(-1))].join(' from ')}: `;
    return `${trunk}${conflict ? 'conflict' : 'clean'} ${file} ${ours.verb}/${theirs.verb} ${lines.join(' ')}`.trim();
  };
  return {
    box,
    ours,
    comparer,
    async after(inOurs, inTheirs) {
      if (inOurs || inTheirs) box.sh(`(:; ${inOurs}\n); cd ${theirs}; ${inTheirs}`, { cwd: ours });
      return (await box.finish(compare())).findings.map(brief);
    },
  };
}

it('remembers nothing that a stopped survey went on to work out', async () => {
  const box = sandbox();
  const scratch = new ScratchFolder(box.host(), '/nowhere');
  const answer = (work) => asking((ask) => scratch.open(new Map(), ask).remember(['question'], () => work(ask)));
  answer((ask) => ask(NEVER).catch(() => 'wrong'))
    .subscribe()
    .unsubscribe();
  await box.settle();
  expect(await firstValueFrom(answer(async () => 'right'))).toBe('right');
});

describe('two worktrees', () => {
  it.each([
    ['the same line', edit(40, 'a'), edit(40, 'b'), ['conflict db.ts changed/changed 40,40']],
    [
      'lines that look like conflict markers',
      edit(40, 'Title\\n=======\\n>>>>>>> x\\na'),
      edit(40, 'b'),
      ['conflict db.ts changed/changed 40,43'],
    ],
    ['distant lines', edit(5, 'a'), edit(50, 'b'), ['clean db.ts changed/changed']],
    ['the same change', edit(5, 'a'), edit(5, 'a'), ['clean db.ts changed/changed']],
    ['different files', edit(5, 'a'), 'echo x > other', []],
    [
      'unmerged commits',
      `${edit(40, 'a')}; ${COMMIT}`,
      `${edit(40, 'b')}; ${COMMIT}`,
      ['conflict db.ts changed/changed 40,40'],
    ],
    ['a commit that was changed back', edit(40, 'a'), `${edit(40, 'b')}; ${COMMIT}; ${edit(40, '40')}`, []],
    [
      'lines that the peer has shifted',
      edit(40, 'a'),
      `${edit(40, 'b')}; ${edit(2, 'x\\ny\\nz')}`,
      ['conflict db.ts changed/changed 40,40'],
    ],
    ['a deletion', edit(40, 'a'), 'rm db.ts', ['conflict db.ts changed/deleted']],
    ['a committed deletion', `git rm -q db.ts; ${COMMIT}`, edit(40, 'b'), ['conflict db.ts deleted/changed']],
    ['two deletions', 'rm db.ts', 'git rm -q db.ts', ['clean db.ts deleted/deleted']],
    ['a staged rename', edit(40, 'a'), 'git mv db.ts store.ts', ['clean db.ts changed/renamed']],
    [
      'a plain mv with an edit',
      edit(40, 'a'),
      `mv db.ts s.ts; ${edit(40, 'b', 's.ts')}`,
      ['conflict s.ts changed/renamed 40,40'],
    ],
    [
      'two renames',
      `git mv db.ts a.ts; ${COMMIT}`,
      `git mv db.ts b.ts; ${COMMIT}`,
      ['a.ts', 'b.ts', 'db.ts'].map((file) => `conflict ${file} renamed/renamed`),
    ],
    ['a rename and a deletion', 'mv db.ts a.ts', 'rm db.ts', ['conflict a.ts renamed/deleted']],
    [
      'new files of one name',
      'mkdir d; echo a > "d/新 a.ts"',
      'mkdir d; echo b > "d/新 a.ts"',
      ['conflict d/新 a.ts created/created 1,1'],
    ],
    [
      'a file saved with CRLF, which git converts',
      `git config core.autocrlf input; ${edit(5, 'a')}; cp db.ts ~/t; sed 's/$/\\r/' ~/t > db.ts`,
      edit(50, 'b'),
      ['clean db.ts changed/changed'],
    ],
    [
      'lockfiles, binaries and large files',
      `${onMain(`seq 200000 > big.txt; ${COMMIT}`)}; git merge -q main; echo a | tee -a package-lock.json logo.png big.txt`,
      'git merge -q main; echo b | tee -a package-lock.json logo.png big.txt',
      [
        'conflict big.txt changed/changed 200001,200001',
        'conflict logo.png changed/changed',
        'conflict package-lock.json changed/changed 10,10',
      ],
    ],
    [
      'large untracked files',
      ...[5000000, 5000001].map((size) => `head -c ${size} /dev/zero > dump`),
      ['conflict dump created/created'],
    ],
    ['a lockfile that merges', edit(1, 'a', 'package-lock.json'), edit(9, 'b', 'package-lock.json'), []],
    [
      'union as the default driver',
      `git config merge.default union; ${edit(40, 'a')}`,
      edit(40, 'b'),
      ['clean db.ts changed/changed'],
    ],
    ['a file and a folder', 'echo a > util', 'mkdir util; echo b > util/x', ['conflict util created/created']],
    [
      'a new file in a moved folder',
      `${onMain(`mkdir d; seq 9 > d/x; ${COMMIT}`)}; git merge -q main; echo a > d/new`,
      'git merge -q main; mv d e',
      ['conflict e/new created/renamed'],
    ],
    [
      'a new file in a moved folder that the trunk never had',
      `mkdir d; seq 9 > d/x; ${COMMIT}; echo a > d/new`,
      `git merge -q web; mv d e; ${COMMIT}`,
      ['conflict e/new created/renamed'],
    ],
    [
      'criss-cross merges with the trunk, in which each kept its own line',
      `${edit(40, 'a')}; ${COMMIT}; ${onMain(`${edit(40, 'b')}; ${COMMIT}; git merge -qs ours web`)}; git merge -qs ours main^`,
      'true',
      [expect.stringMatching(/^main.*: conflict db.ts .* 40,40/)],
    ],
    ...[1, 2].map((day) => [
      `a rename that only one of two merge bases shows, made on day ${day}`,
      `export GIT_COMMITTER_DATE=2030-01-0${day}T12:00:00Z; git mv README.md r; git commit -qm r
      ${onMain(`seq 99 150 > db.ts; export GIT_COMMITTER_DATE=2030-01-0${3 - day}T12:00:00Z; ${COMMIT}; git merge -q web`)}
      git merge -q main^; ${onMain(`${edit(40, 'b')}; ${COMMIT}`)}; mv db.ts s.ts; ${edit(40, 'a', 's.ts')}`,
      'true',
      ['main: conflict s.ts renamed/changed 40,40'],
    ]),
    [
      'more renames than a diff looks for',
      `git config diff.renameLimit 1; git config merge.renameLimit 9; ${edit(40, 'a')}`,
      `mv db.ts s.ts; mv README.md r; echo x >> r; ${edit(40, 'b', 's.ts')}`,
      expect.arrayContaining([expect.stringMatching(/^conflict s.ts .* 40,40/)]),
    ],
    ['a branch on top of the other', `${edit(5, 'a')}; ${COMMIT}`, 'git merge -q web; echo b > other', []],
    [
      'a change that the peer only pulled',
      edit(40, 'a'),
      `${onMain(`${edit(40, 'b')}; ${COMMIT}`)}; git merge -q main; ${edit(5, 'b')}`,
      ['main: conflict db.ts changed/changed 40,40'],
    ],
    [
      'a change that the peer is pulling',
      edit(40, 'a'),
      `touch x; ${COMMIT}; ${onMain(`${edit(40, 'b')}; ${COMMIT}`)}; git merge -q --no-commit main`,
      ['main: conflict db.ts changed/changed 40,40'],
    ],
    [
      "a peer's work on a trunk whose name ends in that of the peer's branch",
      edit(40, 'a'),
      `${edit(40, 'b')}; ${COMMIT}; ${onMain('git merge -q api; git branch -m release/api')}`,
      ['release/api from api: conflict db.ts changed/changed 40,40'],
    ],
    ...Object.entries({
      merged: 'git merge -q api',
      squashed: `git merge -q --squash api; ${COMMIT}`,
      rebased: `touch x; ${COMMIT}; git cherry-pick main..api`,
    }).flatMap(([how, landing]) => [
      [
        `a peer's work ${how} into the trunk`,
        edit(40, 'a'),
        `${edit(40, 'b')}; ${COMMIT}; ${edit(40, 'c')}; ${COMMIT}; ${onMain(landing)}`,
        ['main from api: conflict db.ts changed/changed 40,40'],
      ],
      [
        `our own work ${how} and then improved`,
        `${edit(40, 'a')}; ${COMMIT}; ${onMain(`${landing.replace('api', 'web')}; ${edit(40, 'b')}; ${COMMIT}`)}`,
        `git merge -q main; ${edit(40, 'c')}`,
        [],
      ],
    ]),
    [
      'a trunk that only the remote names',
      `git clone -qb api . ~/far; (cd ~/far; git switch -qc next; ${edit(40, 'b')}; ${COMMIT}); git remote add -f -m next origin ~/far; ${edit(40, 'a')}`,
      'true',
      ['origin/next: conflict db.ts changed/changed 40,40'],
    ],
    [
      'a trunk that only the main worktree names',
      edit(40, 'a'),
      onMain(`git branch -m line; ${edit(40, 'b')}; ${COMMIT}`),
      ['line: conflict db.ts changed/changed 40,40'],
    ],
  ])('with %s', async (_, inOurs, inTheirs, expected) => {
    expect(await worktrees().after(inOurs, inTheirs)).toEqual(expected);
  });

  it('are compared again as each side changes, and nothing in the repository is touched', async () => {
    const { box, after, comparer } = worktrees();
    expect(await after(edit(40, 'a'), 'true')).toEqual([]);
    expect(await after('true', edit(5, 'b'))).toEqual(['clean db.ts changed/changed']);
    box.sh(`cd ../api; ${edit(40, 'b')}; touch README.md`);
    const contents = () => contentsOf(`${box.repo}/.git`);
    const before = contents();
    expect(await after('true', 'true')).toEqual(['conflict db.ts changed/changed 40,40']);
    expect(contents()).toEqual(before);
    expect(await after('true', 'git checkout -q db.ts')).toEqual([]);
    comparer.close();
    await box.settle();
    expect(readdirSync(`${box.home}/.local/share/attend/merges`)).toEqual([]);
  });

  it("have their scratch repository, and a killed process's, removed by another process than the watcher", async () => {
    const { box, after, comparer } = worktrees();
    const abandoned = `${box.home}/.local/share/attend/merges/abandoned`;
    box.write(`${abandoned}/objects/one`, '');
    box.stepClock(2 * 3_600_000);
    const spawn = vi.spyOn(comparer.host, 'spawn');
    const removed = () =>
      spawn.mock.calls
        .filter(([file, args]) => file !== 'git' && !args.at(-1).endsWith('parser.js'))
        .map(([, args]) => args.at(-1));
    await after(edit(40, 'a'), edit(5, 'b'));
    await box.settle();
    const own = readdirSync(`${box.home}/.local/share/attend/merges`).map(
      (name) => `${box.home}/.local/share/attend/merges/${name}`,
    );
    comparer.close();
    await box.settle();
    expect(own).toHaveLength(1);
    expect(removed()).toEqual([abandoned, ...own]);
  });

  it('are compared again after a git was killed while it held its lock', async () => {
    const { box, after } = worktrees();
    await after(edit(40, 'a'), edit(5, 'b'));
    box.sh(`cd ${box.home}/.local/share/attend/merges/*; touch index.lock`);
    expect(await after('true', edit(40, 'b'))).toEqual(['conflict db.ts changed/changed 40,40']);
  });

  it('are merged again only after an edit that bears on the merge', async () => {
    const { box, after } = worktrees();
    const objects = () => readdirSync(`${box.home}/.local/share/attend/merges`, { recursive: true }).length;
    // A file that has only just changed is never taken on trust.
    async function settled(...scripts) {
      await after(...scripts);
      return after('', '');
    }
    const found = await settled(edit(40, 'a'), edit(40, 'b'));
    const before = objects();
    expect([await settled('echo x > other', edit(1, 'x', 'notes.txt')), objects()]).toEqual([found, before]);
    expect(await settled('', edit(40, 'a'))).toEqual(['clean db.ts changed/changed']);
    expect(await settled('mv db.ts new.ts', '')).toEqual(['clean db.ts renamed/changed']);
    expect(await settled(edit(40, 'c', 'new.ts'), '')).toEqual(['conflict new.ts renamed/changed 40,40']);
  });

  it('follow a trunk that moves, is packed or gives way to another, and otherwise run only a status each', async () => {
    const { after, comparer } = worktrees();
    const conflictWith = (trunk) => [`${trunk}: conflict notes.txt changed/changed 10,10`];
    expect(await after('echo a >> notes.txt', '')).toEqual([]);
    const spawn = vi.spyOn(comparer.host, 'spawn');
    await after('', '');
    expect(spawn).toHaveBeenCalledTimes(2);
    expect(await after('', onMain(`echo b >> notes.txt; ${COMMIT}; git pack-refs --all`))).toEqual(
      conflictWith('main'),
    );
    expect(await after('', 'git branch -m main trunk; git pack-refs --all')).toEqual(conflictWith('trunk'));
    expect(await after('', onMain('git reset -q --hard web'))).toEqual([]);
  });

  it('skip the given globs', async () => {
    const change = (word) => `mkdir -p a/gen; echo ${word} | tee -a package-lock.json db.ts a/gen/x`;
    expect(await worktrees(['*.ts', 'gen/']).after(change('a'), change('b'))).toEqual([
      'conflict package-lock.json changed/changed 10,10',
    ]);
  });

  it('conflict over a symbolic link, and not if their histories are unrelated', async () => {
    const { after, ours } = worktrees();
    writeFileSync(`${ours}/db.ts`, 'a');
    expect(await after('true', 'ln -sf /dev/zero db.ts')).toEqual(['conflict db.ts changed/changed']);
    expect(await after('true', `rm db.ts; git checkout -q --orphan o; echo b > db.ts; ${COMMIT}`)).toEqual([]);
  });
});

it('lets timers run while it looks at many files', async () => {
  const box = sandbox();
  for (const name of 'abcdef') box.write(name, '');
  const host = box.host();
  let looks = 0;
  const slow = { ...host, monotonic: () => 10 * looks++ };
  const schedule = vi.spyOn(host.scheduler, 'schedule');
  expect((await box.finish(firstValueFrom(gitStatus(slow, box.repo)))).dirty).toHaveLength(6);
  expect(schedule).toHaveBeenCalledTimes(6);
});
