import { defer, filter, merge, mergeMap, type Observable, tap } from 'rxjs';
import { messageOf } from '../../../streams/format.js';
import { MERGE_TEST, mergeTestSensor, testRuns } from '../../../streams/sensors/merge-test.js';
import { sessionOf } from '../../agents/sessions.js';
import { assertWitnessed } from '../../clients/witnessed.js';
import { testBreaksIn } from '../../merge-test/results.js';
import { type MergeTest, mergeTestIn } from '../../merge-test/settings.js';
import { statOf } from '../../system/files.js';
import { locate, worktreesOf } from '../../system/place.js';
import { Occupancy } from '../overlap/occupants.js';
import { isOurs } from '../overlap/overlaps.js';
import { testBreakages } from '../overlap/test-breaks.js';
import type { Builtin, Workspace } from '../workspace.js';
import { refChanges } from './git.js';
import { breakFrom, changesInProject } from './overlap.js';

export const mergeTest: Builtin = {
  settings: MERGE_TEST,
  isSetUp: (config) => mergeTestIn(config) !== undefined,
  create(workspace, config) {
    const { store, place, worktree } = workspace;
    const test = mergeTestIn(config) as MergeTest;
    const ownBreaks = () =>
      testBreakages(store, place.project, () => new Occupancy(store).byWorktree())
        .filter((one) => isOurs(one, workspace))
        .map((one) => breakFrom(worktree, one));
    const sensor = mergeTestSensor(ownBreaks, workspace.bell('tests'));
    const runs = workspace.shared(JSON.stringify(['merge-test', place.project, test]), () => runsFor(workspace, test));
    return { ...sensor, observe: (context) => merge(sensor.observe(context), runs) };
  },
};

function runsFor(workspace: Workspace, test: MergeTest): Observable<never> {
  const { host, store, place, hooks, warn } = workspace;
  const hasEndedTurn = ({ agentId }: { agentId: number }): boolean => {
    const { status, turnAt } = sessionOf(store, agentId) ?? {};
    return status === 'idle' && turnAt !== null;
  };

  function run(): Observable<unknown> {
    const occupied = new Occupancy(store).byWorktree();
    // A break is cleared only by a run that has both of its sides, though one may have no agent by now.
    const broken = testBreaksIn(store, place.project).flatMap(({ worktree, other }) => [worktree, other]);
    const counts = (folder: string): boolean => occupied.has(folder) || broken.includes(folder);
    const worktrees = worktreesOf(place).filter((folder) => counts(folder) && statOf(folder));
    const { git, ...here } = locate(worktrees[0] ?? place.project);
    // A watcher has its folders from the store.
    if (workspace.detached) assertWitnessed(host, here);
    return defer(() => import('../../merge-test/test-merges.js')).pipe(
      mergeMap(({ testMerges }) => (git ? testMerges(store, { ...here, git }, worktrees, test) : [])),
      mergeMap(({ gaps }) => gaps),
      tap((gap) => warn(`${MERGE_TEST.name}: ${gap}`)),
    );
  }

  const occasions = {
    changes: merge(
      changesInProject(workspace),
      refChanges(workspace, (name) => !name.endsWith('.lock')),
    ),
    turnEnds: hooks.pipe(filter((agents) => workspace.attempt(() => agents.some(hasEndedTurn)) === true)),
  };
  return testRuns(occasions, run, (error) => warn(`${MERGE_TEST.name}: ${messageOf(error)}`), host.scheduler);
}
