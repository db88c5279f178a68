import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { firstValueFrom } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { asking } from '../../src/git/asking.js';
import { Comparer, see } from '../../src/git/comparer.js';
import { conflictingLines } from '../../src/git/three-way.js';
import { sandbox } from '../support/index.js';

const edit = (line, word, file = 'db.ts') => `awk 'NR == ${line} { $0 = "${word}" } 1' ${file} > ~/t && cp ~/t ${file}`;
const COMMIT = 'git add -A && git commit -qm work';

function worktrees(ignore) {
  const box = sandbox();
  box.sh(`seq 60 > db.ts; seq 9 > package-lock.json; printf 'a\\0b' > logo.png; seq 200000 > big.txt; ${COMMIT}`);
  const [ours, theirs] = [box.worktree('web'), box.worktree('api')];
  const comparer = new Comparer(ignore);
  const compare = (deadline = Infinity) =>
    firstValueFrom(
      asking(async (ask) =>
        comparer.compare(await see(ours, Infinity, ask), await see(theirs, Infinity, ask), { ask, deadline }),
      ),
    );
  const brief = ({ file, conflict, lines, ours, theirs }) =>
    `${conflict ? 'conflict' : 'clean'} ${file} ${ours.verb}/${theirs.verb} ${lines.join(' ')}`.trim();
  return {
    box,
    ours,
    compare,
    async after(inOurs, inTheirs) {
      box.sh(inOurs, { cwd: ours });
      box.sh(inTheirs, { cwd: theirs });
      return (await compare()).overlaps.map(brief);
    },
  };
}

describe('two worktrees', () => {
  it.each([
    ['the same line', edit(40, 'a'), edit(40, 'b'), ['conflict db.ts changed/changed 40,40']],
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
      ['conflict db.ts changed/renamed 40,40'],
    ],
    ['two renames', `git mv db.ts a.ts; ${COMMIT}`, `git mv db.ts b.ts; ${COMMIT}`, ['conflict db.ts renamed/renamed']],
    ['a rename and a deletion', 'mv db.ts a.ts', 'rm db.ts', ['conflict db.ts renamed/deleted']],
    [
      'new files of one name',
      'mkdir d; echo a > "d/新 a.ts"',
      'mkdir d; echo b > "d/新 a.ts"',
      ['conflict d/新 a.ts created/created 1,1'],
    ],
    [
      'a file saved with CRLF',
      `${edit(5, 'a')}; awk '{ print $0 "\\r" }' ~/t > db.ts`,
      edit(50, 'b'),
      ['clean db.ts changed/changed'],
    ],
    [
      'lockfiles, binaries and large files',
      ...['a', 'b'].map((word) => `echo ${word} | tee -a package-lock.json logo.png big.txt`),
      [],
    ],
    [
      'a newer trunk on one side',
      edit(40, 'a'),
      `cd ../shop; ${edit(40, 'b')}; ${COMMIT}; cd ../api; git merge -q main`,
      [],
    ],
  ])('with %s', async (_, inOurs, inTheirs, expected) => {
    expect(await worktrees().after(inOurs, inTheirs)).toEqual(expected);
  });

  it('are compared again as each side changes, and nothing in the repository is touched', async () => {
    const { box, after, compare } = worktrees();
    expect(await after(edit(40, 'a'), 'true')).toEqual([]);
    expect(await after('true', edit(5, 'b'))).toEqual(['clean db.ts changed/changed']);
    box.sh(`cd ../api; ${edit(40, 'b')}; touch README.md; touch ~/mark`);
    expect(await compare(0)).toMatchObject({ partial: true, overlaps: [{ conflict: false }] });
    expect(await after('true', 'true')).toEqual(['conflict db.ts changed/changed 40,40']);
    expect(box.sh('find .git -cnewer ~/mark')).toBe('');
    expect(await after('true', 'git checkout -q db.ts')).toEqual([]);
  });

  it('skip the given globs instead of lockfiles', async () => {
    const change = (word) => `mkdir -p a/gen; echo ${word} | tee -a package-lock.json db.ts a/gen/x`;
    expect(await worktrees(['*.ts', 'gen/']).after(change('a'), change('b'))).toEqual([
      'conflict package-lock.json changed/changed 10,10',
    ]);
  });

  it('with a symbolic link or an unrelated history have no overlap', async () => {
    const { after, ours } = worktrees();
    writeFileSync(`${ours}/db.ts`, 'a');
    expect(await after('true', 'ln -sf /dev/zero db.ts')).toEqual([]);
    expect(await after('true', `rm db.ts; git checkout -q --orphan o; echo b > db.ts; ${COMMIT}`)).toEqual([]);
  });
});

it('gives conflicts as lines that exist in our file, whatever the texts', async () => {
  const text = fc
    .array(fc.constantFrom('a', 'b', 'c', '', '=======', '<<<<<<< ours', 'é\r'), { maxLength: 12 })
    .map((lines) => lines.join('\n'));
  await fc.assert(
    fc.asyncProperty(text, text, text, async (ours, base, theirs) => {
      const ranges = await firstValueFrom(conflictingLines(ours, base, theirs));
      const count = ours.split('\n').length;
      expect(ranges.filter(([first, last]) => first < 1 || last < first || last > count)).toEqual([]);
    }),
    { numRuns: 80 },
  );
});
