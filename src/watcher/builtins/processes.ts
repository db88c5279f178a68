import { filter, from, map, merge, mergeMap, type Observable, startWith, switchMap, takeWhile, tap, timer } from 'rxjs';
import type { Observation } from '../../../operators/observation.js';
import { during } from '../../../streams/activity.js';
import { messageOf } from '../../../streams/format.js';
import { SECOND } from '../../../streams/sensor.js';
import { buildName, couldBeSameBuild, programOf } from '../../../streams/sensors/build-names.js';
import { matchLine } from '../../../streams/sensors/matches.js';
import { OUTCOME_LIFETIME, type Outcome } from '../../../streams/sensors/process-changes.js';
import { type Launch, PROCESSES, processesSensor } from '../../../streams/sensors/processes.js';
import type { Owner, ProcessInfo, Run } from '../../../streams/sensors/runs.js';
import { DEFAULT_WATCH, invocationOf } from '../../../streams/sensors/tools.js';
import { BACKGROUND } from '../../../streams/shell.js';
import { activitySince, type Command, commandsSince, settleCommand, unsettledCommands } from '../../agents/activity.js';
import { agentById, focusOf } from '../../agents/agents.js';
import { isWatched, presences } from '../../agents/presence.js';
import { sessionOf } from '../../agents/sessions.js';
import { clientNamed, clientProcessNames } from '../../clients/index.js';
import type { Host } from '../../host/host.js';
import { isInside, statePath } from '../../host/paths.js';
import { pidOf } from '../../host/stamps.js';
import { watchFile } from '../../host/watch-folder.js';
import { noteDescendants } from '../../leftovers/descendants.js';
import { type Build, buildsSince, dropMatches, matchesFor } from '../../lines/builds.js';
import { modifiedAt, nearestFolder } from '../../system/files.js';
import { locate, worktreesOf } from '../../system/place.js';
import type { Builtin, Workspace } from '../workspace.js';
import { MARKER_NAME, readMarker } from './build-marker.js';
import { workingSessions } from './git.js';

export const processes: Builtin = {
  settings: PROCESSES,
  probe: ({ host }) => host.processes.list(),
  create(workspace, { focus, sensors }) {
    const { host, store, agentId, place, worktree } = workspace;
    const { watch = DEFAULT_WATCH, scope } = sensors.processes ?? {};
    let folders: ReadonlyMap<number, string | null> = new Map();

    // Worktrees may lie inside each other.
    const innermostFirst = (): string[] => worktreesOf(place).sort().reverse();

    async function elsewhere(pids: readonly number[]): Promise<number[]> {
      folders = await host.processes.workingFolders(pids);
      const roots = worktreesOf(place);
      return [...folders].flatMap(([pid, cwd]) => (cwd && roots.some((root) => isInside(cwd, root)) ? [] : pid));
    }

    function noteAncestry(table: readonly ProcessInfo[]): void {
      if (workspace.detached) workspace.attempt(() => noteDescendants(store, place.project, table));
    }

    const sensor = processesSensor(
      {
        project: place.project,
        agentId,
        worktree,
        pid: host.pid,
        clients: clientProcessNames(),
        quiet: workspace.detached && !sensors.peers?.chatter,
        worktreeOf: (pid) => innermostFirst().find((root) => isInside(folders.get(pid) ?? '', root)),
        table: () => from(host.processes.list()).pipe(tap(noteAncestry)),
        elsewhere,
        owner: (run, ancestors) => ownerAbove(workspace, ancestors, folders.get(run.pid)) ?? starterOf(workspace, run),
        outcomes: (warn) => outcomes(workspace, watch, warn),
        launches: () => launches(workspace),
        activity: (since) => activitySince(store, workspace, since),
        arrivedAt: () => recentArrival(workspace),
        hooked: workspace.detached,
        focus: () => focusOf(store, agentId),
        changes: newOutcomes(workspace, watch),
      },
      { focus, watch, scope: scope === 'user' ? scope : 'project' },
    );
    return { ...sensor, observe: (context) => merge(sensor.observe(context), matches(workspace)) };
  },
};

// The sensors of an older session begin anew only where it has moved, and may have told a build already.
const JUST_ARRIVED = 10 * SECOND;

function recentArrival({ host, store, agentId, detached }: Workspace): number | undefined {
  const at = detached ? sessionOf(store, agentId)?.resetAt : undefined;
  return at && host.now() - at < JUST_ARRIVED ? at : undefined;
}

/** The lines that this agent's `attend build --match` has picked. */
function matches({ store, agentId, bell, attempt }: Workspace): Observable<Observation[]> {
  function* take(): Generator<Observation[]> {
    const rows = attempt(() => matchesFor(store, agentId)) ?? [];
    if (rows.length === 0) return;
    yield rows.map(({ text }) => matchLine(text));
    attempt(() => dropMatches(store, agentId, rows.at(-1)?.id ?? 0));
  }
  return bell('matches').pipe(startWith(0), mergeMap(take));
}

/** The sessions of Codex share a process, and there only the folder tells them apart. */
function ownerAbove(workspace: Workspace, ancestors: readonly number[], cwd?: string | null): Owner | undefined {
  const live = presences(workspace.store);
  const above = ancestors
    .map((pid) => live.filter(({ session }) => session && pidOf(session.process) === pid))
    .find((sessions) => sessions.length > 0);
  const [owner, rival] = above?.filter(({ worktree }) => above.length === 1 || (cwd && isInside(cwd, worktree))) ?? [];
  return owner && !rival ? { name: owner.agent.name, agentId: owner.agent.id, worktree: owner.worktree } : undefined;
}

/** A process that was sent to the background has lost its ancestry. ps gives start times to the second. */
function starterOf({ store, place }: Workspace, { tool, startedAt }: Run): Owner | undefined {
  const commands = commandsSince(store, place.project, startedAt, [tool]);
  const [first, ...others] = during(
    commands.map((command) => ({ ...command, since: command.since - SECOND })),
    startedAt,
  );
  return first && others.every(({ agentId }) => agentId === first.agentId) ? first : undefined;
}

function launches({ host, store, place }: Workspace): Launch[] {
  const commands = commandsSince(store, place.project, host.now() - OUTCOME_LIFETIME, [BACKGROUND]);
  return commands.map(({ subject, since, at, name, agentId, worktree }) => {
    return { step: subject.slice(`${BACKGROUND} `.length), since, at, by: { name, agentId, worktree } };
  });
}

// How a build ended is told by `attend build`, by a hook or by the marker, and one build may be told by two of them.

// An agent's shell may write the marker, a moment before the hook that says whose build it was.
const WAIT_FOR_HOOK = 2 * SECOND;

type Marked = Outcome & { readonly writtenAt: number; readonly folder?: string };

function newOutcomes(workspace: Workspace, watch: readonly string[]): Observable<unknown> {
  const { host, store, place, warn, attempt } = workspace;
  const markers = watchFile(host, statePath(host, MARKER_NAME), warn).pipe(
    mergeMap(() => timer(WAIT_FOR_HOOK, host.scheduler).pipe(startWith(0))),
  );
  let known: string | undefined;
  const outcomesAndLaunches = (): Command[] =>
    commandsSince(store, place.project, host.now() - OUTCOME_LIFETIME, [...watch, BACKGROUND]).filter(
      ({ subject, code }) => code !== null || programOf(subject) === BACKGROUND,
    );
  // Builds are not confirmed in the order in which they ran.
  function hasNews(): boolean {
    const before = known;
    known = attempt(outcomesAndLaunches)
      ?.map(({ id }) => id)
      .join();
    return !!known && known !== before;
  }
  return merge(markers, confirmBuilds(workspace, watch).pipe(filter(hasNews)));
}

/** Those of the whole project. */
function outcomes(workspace: Workspace, watch: readonly string[], warn: (message: string) => void): Outcome[] {
  const { host, store, place } = workspace;
  // The marker is read first: attend build records its run before it writes the marker.
  const marker = markerOutcome(host, warn);
  const builds = buildsSince(store, host.now() - 2 * OUTCOME_LIFETIME);
  const wroteMarker = ({ tool, code, at }: Build): boolean =>
    programOf(tool) === marker?.tool && code === marker.code && at - (at % 1000) === marker.at;
  const ofBuilds = builds
    .filter(({ project }) => project === place.project)
    .map((build) => ({ ...build, id: `build:${build.id}`, by: builder(workspace, build.agentId) }));
  const ofHooks = reported(workspace, watch).map(({ id, subject: tool, code, at, ...by }) => {
    return { id: `hook:${id}`, tool, code: code ?? 0, at, by };
  });
  const ofMarker =
    marker && host.now() - marker.at < OUTCOME_LIFETIME && !builds.some(wroteMarker)
      ? withOwner(workspace, marker)
      : [];
  return [...ofBuilds, ...ofHooks, ...ofMarker];
}

function reported({ host, store, place }: Workspace, watch: readonly string[]): Command[] {
  return commandsSince(store, place.project, host.now() - OUTCOME_LIFETIME, watch).filter(({ code }) => code !== null);
}

/** Only a session has seen its own build end. A person's `attend run` is there to tell them. */
function builder({ store }: Workspace, agentId: number | null): Owner | undefined {
  return agentId === null || !sessionOf(store, agentId) ? undefined : { name: agentById(store, agentId).name, agentId };
}

/** The marker is the whole machine's, and need not say where its build ran. */
function withOwner(workspace: Workspace, { folder, ...marker }: Marked): Outcome[] {
  const { store } = workspace;
  const { tool, writtenAt } = marker;
  const { project } = workspace.place;
  if (folder && locate(nearestFolder(folder)).project !== project) return [];
  const commands = during(commandsSince(store, project, writtenAt - 1, [programOf(tool)]), writtenAt);
  const by = commands.find(({ subject }) => couldBeSameBuild(tool, subject));
  // Under the hook's id, so that it is not told again if the transcript confirms it.
  if (by) return by.code === null ? [{ ...marker, id: `hook:${by.id}`, tool: by.subject, by }] : [];
  const isFresh = workspace.host.now() - writtenAt < WAIT_FOR_HOOK - 100;
  if (isFresh && workingSessions(workspace, { project }).some(({ heardAt }) => heardAt < writtenAt)) return [];
  const unplaced = !folder && presences(store).some((one) => one.project !== project && isWatched(store, one.agent));
  return [{ ...marker, unplaced }];
}

function markerOutcome(host: Host, warn: (message: string) => void): Marked | undefined {
  try {
    const writtenAt = modifiedAt(statePath(host, MARKER_NAME));
    const marker = readMarker(host);
    // If it was rewritten meanwhile, that change is about to trigger another poll.
    if (!marker || writtenAt !== modifiedAt(statePath(host, MARKER_NAME))) return undefined;
    const { program, script, args } = invocationOf(marker.command.split(/\s+/));
    const { code, seconds, folder } = marker;
    return {
      id: `marker:${writtenAt}`,
      tool: buildName(script ?? program, args),
      code,
      at: seconds * 1000,
      writtenAt,
      folder,
    };
  } catch (error) {
    warn(messageOf(error));
    return undefined;
  }
}

// To a hook, a command that was refused looks like one that succeeded. The transcript tells, a moment later.

const LOOK_EVERY = 250;
const GIVE_UP_AFTER = 10 * SECOND;

/** Gives code 0 to the builds that a transcript vouches for. Emits after each hook, and after each later look. */
function confirmBuilds(workspace: Workspace, watch: readonly string[]): Observable<unknown> {
  const { host, hooks, shared, attempt } = workspace;
  const looks = timer(LOOK_EVERY, LOOK_EVERY, host.scheduler).pipe(
    startWith(0),
    map(() => attempt(() => confirmOnce(workspace, watch)) ?? false),
    takeWhile(Boolean, true),
  );
  return shared(`confirm builds ${watch.join()}`, () => hooks.pipe(switchMap(() => looks)));
}

/** Returns whether any is still in doubt. */
function confirmOnce({ host, store, place }: Workspace, watch: readonly string[]): boolean {
  const commands = unsettledCommands(store, place.project, host.now() - GIVE_UP_AFTER, watch);
  let inDoubt = false;
  for (const { id, agentId, callId, since } of commands) {
    const { harness, transcript } = sessionOf(store, agentId) ?? {};
    // The previous hook may have been stamped after this call's row was.
    const succeeded = transcript ? clientNamed(harness)?.succeeded?.(transcript, callId, since - GIVE_UP_AFTER) : false;
    if (succeeded === undefined) inDoubt = true;
    else settleCommand(store, id, succeeded ? 0 : null);
  }
  return inDoubt;
}
