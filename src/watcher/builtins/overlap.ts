import { join, relative } from 'node:path';
import { filter, merge, type Observable } from 'rxjs';
import { someOf } from '../../../streams/format.js';
import { SECOND } from '../../../streams/sensor.js';
import { OVERLAP, overlapSensor, type PeerOverlap } from '../../../streams/sensors/overlap.js';
import { Comparer } from '../../git/comparer.js';
import { activitySince, lastChangeIn } from '../../sessions/activity.js';
import { agentById } from '../../sessions/agents.js';
import { changedAt } from '../../system/files.js';
import { isOurs, type Overlap, survey } from '../overlap-survey.js';
import type { Workspace } from '../workspace.js';
import type { Builtin } from './builtin.js';

// What has been found by then is told, and the next poll goes on from there.
const TIMEOUT = 1.5 * SECOND;
// Hooks report the agents' own changes, and the git sensor's polls find the rest.
const MAX_AGE = 45 * SECOND;

export const overlap: Builtin = {
  settings: OVERLAP,
  create(workspace, { sensors }) {
    const { store, agentId, place, worktree, detached } = workspace;
    const comparer = new Comparer(sensors.overlap?.ignore);
    const withPeer = ({ us: _, them, ...overlap }: Overlap): PeerOverlap => ({
      ...overlap,
      peer: someOf(them.agents.map(({ name }) => name)),
      worktree: relative(worktree, them.worktree),
      branch: them.branch,
    });
    return overlapSensor({
      shared: JSON.stringify([place.project, sensors.overlap]),
      worktree,
      survey: (of) =>
        survey(store, comparer, {
          ...{ project: place.project, of, timeout: TIMEOUT },
          ...(detached
            ? { maxAge: MAX_AGE * (workspace.resting.value ? 4 : 1) }
            : { visitor: { agent: agentById(store, agentId), worktree } }),
        }),
      overlapsIn: ({ overlaps }) => overlaps.filter((one) => isOurs(one, workspace)).map(withPeer),
      lastChange: () => lastChangeIn(store, worktree),
      activity: (since) => activitySince(store, workspace, since),
      fileChangedAt: (file) => changedAt(join(worktree, file)),
      changes: merge(changesInProject(workspace), workspace.bell('presence')),
    });
  },
};

function changesInProject({ store, hooks, attempt }: Workspace): Observable<unknown> {
  const known = new Map<string, number | undefined>();
  function hasChanged({ worktree }: { worktree: string }): boolean {
    const before = known.get(worktree);
    return (
      known
        .set(
          worktree,
          attempt(() => lastChangeIn(store, worktree)),
        )
        .get(worktree) !== before
    );
  }
  return hooks.pipe(filter((posts) => posts.filter(hasChanged).length > 0));
}
