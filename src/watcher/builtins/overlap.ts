import { isAbsolute, join, relative } from 'node:path';
import { auditTime, filter, map, merge, type Observable, Subject, switchMap, tap } from 'rxjs';
import { someOf } from '../../../streams/format.js';
import { SECOND, type Sensor } from '../../../streams/sensor.js';
import type { OtherSide, PeerBreak } from '../../../streams/sensors/breaks.js';
import {
  type FileChange,
  OVERLAP,
  overlapSensor,
  type PeerOverlap,
  type Uncompared,
} from '../../../streams/sensors/overlap.js';
import { editorsAfter, lastChangeBy } from '../../agents/activity.js';
import { agentById } from '../../agents/agents.js';
import type { Failure } from '../../git/merge/pairs.js';
import { recordChanges } from '../../machines/changed-paths.js';
import { statOf } from '../../system/files.js';
import { familyOf, locate } from '../../system/place.js';
import { keepPeerChanges } from '../overlap/agent-peer-changes.js';
import { type Breakage, isOurs, type Overlap, type Party, type PeerChange } from '../overlap/overlaps.js';
import { Surveyor } from '../overlap/survey.js';
import type { Builtin, Workspace } from '../workspace.js';
import { refChanges, SETTLE } from './git.js';

// What has been found by then is told, and the next poll goes on from there.
const TIMEOUT = 1.5 * SECOND;
// Hooks report the agents' own changes, and the git sensor's polls find the rest.
const MAX_AGE = 45 * SECOND;

export const overlap: Builtin = {
  settings: OVERLAP,
  create(workspace, { sensors }) {
    const { store, place } = workspace;
    const key = JSON.stringify(['overlap', place.project, sensors.overlap]);
    const opened = Surveyor.open(store, place.project, sensors.overlap);
    const surveyors = workspace.shared(key, () => opened, { replay: true });
    const current = surveyors.pipe(map((surveyor) => sensorOn(workspace, surveyor, key, !!sensors.overlap?.guard)));
    return { ...OVERLAP, observe: (context) => current.pipe(switchMap((sensor) => sensor.observe(context))) };
  },
};

function sensorOn(workspace: Workspace, surveyor: Surveyor, key: string, guard: boolean): Sensor {
  const { host, store, agentId, worktree, detached, attempt } = workspace;
  const found = new Subject<readonly PeerChange[]>();
  const sensor = overlapSensor({
    shared: key,
    worktree,
    survey(of) {
      const asker = detached
        ? { maxAge: MAX_AGE * (workspace.resting.value ? 4 : 1) }
        : { visitor: { ...agentById(store, agentId), home: worktree } };
      const survey = surveyor.survey({ of, timeout: TIMEOUT, ...asker });
      return survey.pipe(tap(({ changed }) => attempt(() => recordChanges(store, changed))));
    },
    overlapsIn({ overlaps, peerChanges }) {
      // Only hooks use them.
      if (detached) found.next(peerChanges);
      return overlaps.filter((one) => isOurs(one, workspace)).map((one) => seenFrom(worktree, one));
    },
    breaksIn: ({ breaks }) =>
      breaks.filter((one) => one.kind !== 'tests' && isOurs(one, workspace)).map((one) => breakFrom(worktree, one)),
    failuresIn: ({ failures }) => failures.flatMap((one) => failureFrom(worktree, one)),
    changes: merge(
      changesInProject(workspace),
      foreignEdits(workspace),
      workspace.bell('presence'),
      workspace.bell('remote'),
      refChanges(workspace, (name) => !name.endsWith('.lock')).pipe(auditTime(SETTLE, host.scheduler)),
    ),
  });
  return { ...sensor, observe: (context) => merge(keepPeerChanges(workspace, guard, found), sensor.observe(context)) };
}

/** Paths lead from the reader's worktree, which may not be the one that holds its edit. */
function seenFrom(home: string, { us, them, hunks: _, ...overlap }: Overlap): PeerOverlap {
  const fromHome = (path: string): string => join(relative(home, us.worktree), path);
  const change = ({ verb, path }: FileChange): FileChange => ({ verb, path: fromHome(path) });
  const file = fromHome(overlap.file);
  return { ...overlap, file, ours: change(overlap.ours), theirs: change(overlap.theirs), ...peerFrom(home, them) };
}

export function breakFrom(home: string, { us, them, ...found }: Breakage): PeerBreak {
  const fromHome = (path: string): string => join(relative(home, us.worktree), path);
  const movedTo = found.movedTo && fromHome(found.movedTo);
  return { ...found, ...peerFrom(home, them), file: fromHome(found.file), usedIn: fromHome(found.usedIn), movedTo };
}

/** That two others cannot be compared with each other does not concern the reader. */
function failureFrom(home: string, { worktree, other, cause }: Failure): Uncompared[] {
  if (other && worktree !== home) return [];
  const otherName = other && isAbsolute(other) ? relative(home, other) : other;
  return [{ worktree: relative(home, worktree) || '.', other: otherName, cause }];
}

function peerFrom(home: string, { agents, worktree, branch, trunk, machine }: Party): OtherSide {
  const where = machine ? `${machine}:${worktree}` : relative(home, worktree) || '.';
  return { peer: someOf(agents.map(({ name }) => name)), worktree: where, branch, trunk };
}

export function changesInProject({ store, hooks, shared, attempt }: Workspace): Observable<unknown> {
  const known = new Map<number, number | undefined>();
  function hasChanged({ agentId }: { agentId: number }): boolean {
    const before = known.get(agentId);
    const now = attempt(() => lastChangeBy(store, agentId));
    known.set(agentId, now);
    return now !== before;
  }
  return shared('changes', () => hooks.pipe(filter((agents) => agents.filter(hasChanged).length > 0)));
}

/**
 * Emits when an agent of another project has edited a repository that this project's agents work in, such as a
 * submodule. Its hooks ring only its own project's bell.
 */
function foreignEdits({ store, place, ticks, shared, attempt }: Workspace): Observable<unknown> {
  return shared(`foreign edits ${place.project}`, () => {
    const families = new Set([familyOf(place)]);
    let last = 0;
    function hasNews(): boolean {
      const edits = editorsAfter(store, last);
      last = edits.at(-1)?.id ?? last;
      const foreign: string[] = [];
      for (const { agentId, worktree } of edits.filter(({ worktree }) => statOf(worktree))) {
        const family = familyOf(locate(worktree));
        if (agentById(store, agentId).project === place.project) families.add(family);
        else foreign.push(family);
      }
      return foreign.some((family) => families.has(family));
    }
    attempt(hasNews);
    return ticks.pipe(filter(() => attempt(hasNews) === true));
  });
}
