import { join, relative } from 'node:path';
import { distinctUntilChanged, map, merge, type Observable } from 'rxjs';
import { someOf } from '../../../streams/format.js';
import { SECOND } from '../../../streams/sensor.js';
import { OVERLAP, overlapSensor, type PeerOverlap } from '../../../streams/sensors/overlap.js';
import { Comparer } from '../../git/comparer.js';
import { activitySince, lastChangeIn } from '../../sessions/activity.js';
import { agentById } from '../../sessions/agents.js';
import { changedAt } from '../../system/files.js';
import { worktreesOf } from '../../system/place.js';
import { type Overlap, survey } from '../overlap-survey.js';
import type { Workspace } from '../workspace.js';
import type { Builtin } from './builtin.js';

// What has been found by then is told, and the next poll goes on from there.
const TIMEOUT = 1.5 * SECOND;

export const overlap: Builtin = {
  settings: OVERLAP,
  create(workspace, { sensors }) {
    const { store, agentId, place, worktree } = workspace;
    const comparer = new Comparer(sensors.overlap?.ignore);
    const withPeer = ({ us: _, them, ...overlap }: Overlap): PeerOverlap => ({
      ...overlap,
      peer: someOf(them.agents.map(({ name }) => name)),
      worktree: relative(worktree, them.worktree),
      branch: them.branch,
    });
    return overlapSensor({
      survey: () =>
        survey(store, comparer, {
          project: place.project,
          of: { agent: agentById(store, agentId), worktree },
          timeout: TIMEOUT,
        }).pipe(map(({ overlaps, partial }) => ({ overlaps: overlaps.map(withPeer), partial }))),
      activity: (since) => activitySince(store, workspace, since),
      fileChangedAt: (file) => changedAt(join(worktree, file)),
      changes: merge(changesInProject(workspace), workspace.bell('presence')),
    });
  },
};

function changesInProject({ store, place, bell, attempt }: Workspace): Observable<unknown> {
  return bell('hook').pipe(
    map(() => attempt(() => Math.max(...worktreesOf(place).map((worktree) => lastChangeIn(store, worktree))))),
    distinctUntilChanged(),
  );
}
