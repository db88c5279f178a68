import { defer, map } from 'rxjs';
import { messageOf } from '../../../streams/format.js';
import { OUTCOME_LIFETIME, type Outcome, PROCESSES, processesSensor } from '../../../streams/sensors/processes.js';
import { invocationOf } from '../../../streams/sensors/tools.js';
import { focusOf } from '../../store/agents.js';
import { type Build, buildsSince } from '../../store/builds.js';
import { MARKER_NAME, readMarker } from '../../system/build-marker.js';
import { modifiedAt } from '../../system/files.js';
import { isInside, statePath } from '../../system/paths.js';
import { worktreesOf } from '../../system/place.js';
import { processTable, workingFolders } from '../../system/process-table.js';
import { watchFolder } from '../../system/watch-folder.js';
import type { Workspace } from '../workspace.js';
import type { Builtin } from './builtin.js';

export const processes: Builtin = {
  settings: PROCESSES,
  probe: processTable,
  create(workspace, { focus, sensors }) {
    const { store, agentId, place, warn } = workspace;
    return processesSensor(
      {
        pid: process.pid,
        table: processTable,
        elsewhere: (pids) =>
          workingFolders(pids).pipe(
            map((folders) => {
              const roots = worktreesOf(place);
              const outside = [...folders].filter(([, cwd]) => !cwd || !roots.some((root) => isInside(cwd, root)));
              return outside.map(([pid]) => pid);
            }),
          ),
        outcomes: (warnOfMarker) => outcomes(workspace, warnOfMarker),
        focus: () => focusOf(store, agentId),
        changes: defer(() => watchFolder(statePath(), { matches: (name) => name === MARKER_NAME, warn })),
      },
      { focus, watch: sensors.processes?.watch, scope: sensors.processes?.scope },
    );
  },
};

function outcomes({ store, place }: Workspace, warn: (message: string) => void): Outcome[] {
  // The marker is read first: attend build records its run before it writes the marker.
  const marker = markerOutcome(warn);
  const builds = buildsSince(store, Date.now() - 2 * OUTCOME_LIFETIME);
  const wroteMarker = ({ tool, code, at }: Build): boolean =>
    tool === marker?.tool && code === marker.code && at - (at % 1000) === marker.at;
  return [
    ...builds
      .filter(({ project }) => project === place.project)
      .map(({ id, tool, code, at, wrapper }) => ({ id: `build:${id}`, tool, code, at, wrapper })),
    ...(marker && !builds.some(wroteMarker) ? [marker] : []),
  ];
}

function markerOutcome(warn: (message: string) => void): Outcome | undefined {
  try {
    const written = modifiedAt(statePath(MARKER_NAME));
    const marker = readMarker();
    // If it was rewritten meanwhile, that change is about to trigger another poll.
    if (!marker || written !== modifiedAt(statePath(MARKER_NAME))) return undefined;
    const { program, script } = invocationOf(marker.command.split(/\s+/));
    return { id: `marker:${written}`, tool: script ?? program, code: marker.code, at: marker.seconds * 1000 };
  } catch (error) {
    return void warn(messageOf(error));
  }
}
