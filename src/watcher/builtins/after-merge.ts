import { dirname, join } from 'node:path';
import { concatMap, defer, filter, type Observable } from 'rxjs';
import { reportFailure } from '../../../operators/failures.js';
import type { Observation } from '../../../operators/observation.js';
import { messageOf } from '../../../streams/format.js';
import { SECOND } from '../../../streams/sensor.js';
import { staleLines } from '../../../streams/sensors/after-merge.js';
import { REFTABLES } from '../../git/branch.js';
import { parseDifferences } from '../../git/differences.js';
import { asking, fieldsOf, git } from '../../git/git.js';
import { integrationsIn, REFLOG } from '../../git/integrations.js';
import { fingerprint, listFolder, modifiedAt, readText, statOf } from '../../system/files.js';
import { objectOf, parseObject } from '../../system/json.js';
import { locate } from '../../system/place.js';
import { linesFromEnd } from '../../system/tail.js';
import type { Workspace } from '../workspace.js';

const MOVES = ['\tmerge ', '\tpull', '\trebase', '\tcommit (merge)'];
const MAX_LOCKFILE = 64 * 1024 * 1024;

/** The lines for each merge, pull or rebase in the worktree from now on. `changes` are those of its repository. */
export function afterMerges(workspace: Workspace, changes: Observable<unknown>): Observable<Observation[]> {
  const { host, worktree, shared, warn } = workspace;
  function lines(): Observable<Observation[]> {
    const since = Math.floor(host.now() / SECOND) * SECOND;
    const told = new Set<string>();
    let lastSeen = latestMove(worktree);
    const look = asking(async (ask) => {
      const log = fieldsOf(await ask(git(host, worktree, REFLOG)), '\n').filter(isNoSwitchInPlace);
      const news = integrationsIn(log).filter(({ at, before, after }) => at >= since && !told.has(before + after));
      const last = news[0];
      const first = news.at(-1);
      if (!last || !first) return [];
      for (const { before, after } of news) told.add(before + after);
      const { text } = await ask(
        git(host, worktree, ['diff-tree', '-r', '-z', '--no-renames', first.before, last.after]),
      );
      const files = parseDifferences(text).flatMap(({ path, status }) =>
        status === 'D' ? [] : { path, isNew: status === 'A' },
      );
      return staleLines({ at: first.at, files, isInstalled: (lockfile) => isInstalled(join(worktree, lockfile)) });
    });
    function mayHaveMerged(): boolean {
      const before = lastSeen;
      lastSeen = latestMove(worktree);
      return lastSeen !== before;
    }
    return changes.pipe(
      filter(mayHaveMerged),
      concatMap(() => look.pipe(reportFailure((error) => warn(messageOf(error))))),
    );
  }
  return shared(`after merges ${worktree}`, () => defer(lines));
}

/** As in `git pull && git switch -c next`, a switch to the same commit leaves the files as the pull has made them. */
function isNoSwitchInPlace(entry: string, i: number, log: readonly string[]): boolean {
  const [commit, , , action = ''] = entry.split('\t');
  return !action.startsWith('checkout: moving') || !log[i + 1]?.startsWith(`${commit}\t`);
}

/** It changes with each merge, pull or rebase. Reading the reflog's end spares a git for all other changes. */
function latestMove(worktree: string): string | undefined {
  const dir = locate(worktree).git?.dir ?? worktree;
  if (statOf(join(dir, REFTABLES))) return fingerprint(join(dir, REFTABLES));
  const [latest] = linesFromEnd(join(dir, 'logs/HEAD'), MOVES);
  return latest;
}

/** Whether what is installed beside a lockfile is known to be what it says. */
function isInstalled(lockfile: string): boolean {
  const beside = (path: string): string => join(dirname(lockfile), path);
  const read = (path: string): string | undefined => readText(path, MAX_LOCKFILE);
  const isNewer = (...paths: string[]): boolean =>
    paths.some((path) => modifiedAt(beside(path)) >= modifiedAt(lockfile));
  if (/(package-lock|shrinkwrap)\.json$/.test(lockfile)) {
    const installed = objectOf(parseObject(read(beside('node_modules/.package-lock.json'))).packages);
    const wanted = Object.entries(objectOf(parseObject(read(lockfile)).packages)).filter(([path]) =>
      path.includes('node_modules/'),
    );
    const isThere = ([path, entry]: [string, unknown]): boolean => {
      const { version, optional } = objectOf(entry);
      return path in installed ? objectOf(installed[path]).version === version : optional === true;
    };
    return wanted.length > 0 && wanted.every(isThere);
  }
  if (lockfile.endsWith('pnpm-lock.yaml')) return read(lockfile) === read(beside('node_modules/.pnpm/lock.yaml'));
  if (lockfile.endsWith('yarn.lock'))
    return isNewer('.yarn/install-state.gz', 'node_modules/.yarn-integrity', 'node_modules/.yarn-state.yml');
  if (/bun\.lockb?$/.test(lockfile)) return isNewer('node_modules');
  if (lockfile.endsWith('composer.lock')) return isNewer('vendor/composer/installed.json');
  if (lockfile.endsWith('Gemfile.lock'))
    return isNewer(...listFolder(beside('vendor/bundle/ruby')).map((ruby) => `vendor/bundle/ruby/${ruby}/gems`));
  return isNewer(...listFolder(beside('.venv/lib')).map((python) => `.venv/lib/${python}/site-packages`));
}
