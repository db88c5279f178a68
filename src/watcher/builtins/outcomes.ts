import { defer, distinctUntilChanged, filter, map, merge, mergeMap, type Observable, of, timer } from 'rxjs';
import { during } from '../../../streams/activity.js';
import { messageOf } from '../../../streams/format.js';
import { SECOND } from '../../../streams/sensor.js';
import { OUTCOME_LIFETIME, type Outcome } from '../../../streams/sensors/processes.js';
import type { Owner } from '../../../streams/sensors/runs.js';
import { invocationOf } from '../../../streams/sensors/tools.js';
import { activitySince, type StoredActivity } from '../../sessions/activity.js';
import { agentById } from '../../sessions/agents.js';
import { sessionOf } from '../../sessions/sessions.js';
import { MARKER_NAME, readMarker } from '../../system/build-marker.js';
import { modifiedAt } from '../../system/files.js';
import { statePath } from '../../system/paths.js';
import { worktreesOf } from '../../system/place.js';
import { watchFolder } from '../../system/watch-folder.js';
import { type Build, buildsSince } from '../builds.js';
import { workingSessions } from '../working.js';
import type { Workspace } from '../workspace.js';

// How a build ended is told by `attend build`, by a hook or by the marker, and one build may be told by two of them.

// An agent's shell may write the marker, a moment before the hook that says whose build it was.
const WAIT_FOR_HOOK = 2 * SECOND;

type Marked = Outcome & { readonly writtenAt: number };

export function newOutcomes(workspace: Workspace, watch: readonly string[]): Observable<unknown> {
  const { bell, warn, attempt } = workspace;
  const markers = defer(() => watchFolder(statePath(), { matches: (name) => name === MARKER_NAME, warn })).pipe(
    mergeMap(() => (attempt(() => workingSessions(workspace))?.length ? merge(of(0), timer(WAIT_FOR_HOOK)) : of(0))),
  );
  const ofPeers = bell('hook').pipe(
    map(() => attempt(() => reported(workspace, watch).findLast(({ own }) => !own)?.id)),
    distinctUntilChanged(),
    filter(Boolean),
  );
  return merge(markers, ofPeers);
}

export function outcomes(workspace: Workspace, watch: readonly string[], warn: (message: string) => void): Outcome[] {
  const { store, place } = workspace;
  // The marker is read first: attend build records its run before it writes the marker.
  const marker = markerOutcome(warn);
  const builds = buildsSince(store, Date.now() - 2 * OUTCOME_LIFETIME);
  const wroteMarker = ({ tool, code, at }: Build): boolean =>
    tool === marker?.tool && code === marker.code && at - (at % 1000) === marker.at;
  return [
    ...builds
      .filter(({ project }) => project === place.project)
      .map(({ id, agentId, tool, code, at, wrapper }) => ({
        id: `build:${id}`,
        tool,
        code,
        at,
        wrapper,
        by: builder(workspace, agentId),
      })),
    ...reported(workspace, watch).map(({ id, subject, code, at, name, own }) => ({
      id: `hook:${id}`,
      tool: subject,
      code: code ?? 0,
      at,
      by: { name, own },
    })),
    ...(marker && !builds.some(wroteMarker) ? withOwner(workspace, marker) : []),
  ];
}

function reported({ store, agentId, worktree }: Workspace, watch: readonly string[]): StoredActivity[] {
  const activity = activitySince(store, { agentId, worktree }, Date.now() - OUTCOME_LIFETIME);
  return activity.filter(({ code, subject }) => code !== null && watch.includes(subject));
}

/** Only a session has seen its own build end. A person's `attend run` is there to tell them. */
function builder({ store, agentId: me }: Workspace, agentId: number | null): Owner | undefined {
  if (agentId === null || !sessionOf(store, agentId)) return undefined;
  return { name: agentById(store, agentId).name, own: agentId === me };
}

function withOwner(workspace: Workspace, marker: Marked): Outcome[] {
  const { store, agentId, place } = workspace;
  const { tool, writtenAt } = marker;
  for (const worktree of worktreesOf(place)) {
    const activity = during(activitySince(store, { agentId, worktree }, writtenAt - 1), writtenAt);
    const action = activity.find(({ subject }) => subject === tool);
    if (!action) continue;
    const by = { name: action.name, own: action.own, far: worktree !== workspace.worktree };
    return action.code === null ? [{ ...marker, by }] : [];
  }
  const awaitsHook = workingSessions(workspace).some(({ heardAt }) => heardAt < writtenAt);
  return awaitsHook && Date.now() - writtenAt < WAIT_FOR_HOOK - 100 ? [] : [marker];
}

function markerOutcome(warn: (message: string) => void): Marked | undefined {
  try {
    const writtenAt = modifiedAt(statePath(MARKER_NAME));
    const marker = readMarker();
    // If it was rewritten meanwhile, that change is about to trigger another poll.
    if (!marker || writtenAt !== modifiedAt(statePath(MARKER_NAME))) return undefined;
    const { program, script } = invocationOf(marker.command.split(/\s+/));
    const { code, seconds } = marker;
    return { id: `marker:${writtenAt}`, tool: script ?? program, code, at: seconds * 1000, writtenAt };
  } catch (error) {
    return void warn(messageOf(error));
  }
}
