import {
  auditTime,
  concatMap,
  defer,
  EMPTY,
  filter,
  ignoreElements,
  map,
  merge,
  type Observable,
  of,
  repeat,
  switchMap,
  tap,
  timer,
} from 'rxjs';
import { reportFailure, timeLimit } from '../../../operators/failures.js';
import { messageOf } from '../../../streams/format.js';
import { MINUTE, SECOND, type SensorContext } from '../../../streams/sensor.js';
import { FORGE, type ForgePort, forgeSensor } from '../../../streams/sensors/forge.js';
import { forgeReadings } from '../../../streams/sensors/forge-readings.js';
import { wasPosting } from '../../agents/activity.js';
import { openSessionOf, updateSession } from '../../agents/sessions.js';
import type { Config } from '../../config/schema.js';
import { newsFor } from '../../forge/news.js';
import { mayHaveRemote } from '../../forge/pushed-branches.js';
import type { ForgeReader } from '../../forge/reader.js';
import { fetchTrunk, removeFetchedTrunk } from '../../git/fetched-trunk.js';
import { ring } from '../../store/bells.js';
import { type Builtin, hooksOf, type Workspace } from '../workspace.js';
import { refChanges, workingSessions } from './git.js';

// A push writes its ref and then its log, and the hook that says who pushed comes just after.
const PUSH_SETTLES = SECOND;
// A forge dates a comment to the second, by a clock of its own.
const FORGE_CLOCK_SLACK = 2 * SECOND;
// A command may run for long, and a comment of the user's must not wait for its end.
const WAIT_FOR_HOOK = 2 * MINUTE;
const FETCH_TIMEOUT = 5 * MINUTE;

export const forge: Builtin = {
  settings: FORGE,
  create(workspace, config) {
    const { host, store, agentId, place } = workspace;
    return forgeSensor({
      looks: (context) => merge(looks(workspace, config, context), fetches(workspace, config, context)),
      changes: workspace.bell('forge').pipe(filter(() => mayHaveRemote(place))),
      hooks: hooksOf(workspace, 'agentId'),
      news: (told, since) => newsFor(store, place.project, workspace, told, since),
      wasPosting(at) {
        if (wasPosting(store, agentId, at, FORGE_CLOCK_SLACK)) return true;
        const isUntold = workingSessions(workspace, { agentId }).some(({ heardAt }) => heardAt < at);
        return isUntold && host.now() - at < WAIT_FOR_HOOK ? undefined : false;
      },
      countRun: (outcome) => countRun(workspace, outcome),
    });
  },
};

function looks(
  workspace: Workspace,
  config: Config,
  { settings, triggers }: SensorContext,
): Observable<string | undefined> {
  const { host, store, place, shared } = workspace;
  const pace = { interval: settings.interval, minInterval: settings.minInterval };
  const key = JSON.stringify(['forge', place.project, config.forges, config.sensors.forge?.bots, pace, triggers]);

  function readings(): Observable<string | undefined> {
    let reader: ForgeReader | undefined;
    // A project without a remote never loads the adapters.
    async function load(): Promise<void> {
      if (!reader && mayHaveRemote(place))
        reader = new (await import('../../forge/reader.js')).ForgeReader(store, place, config, pace);
    }
    const pushes = triggers
      ? merge(
          refChanges(workspace, (name) => !name.endsWith('.lock')),
          workspace.bell('presence'),
        )
      : EMPTY;
    const source = {
      follow: () => defer(load).pipe(switchMap(() => reader?.follow() ?? of(null))),
      dueIn: () => reader?.dueIn() ?? Infinity,
      read: () => reader?.read() ?? of(null),
      triggers: pushes.pipe(
        auditTime(PUSH_SETTLES, host.scheduler),
        filter(() => mayHaveRemote(place)),
      ),
    };
    return forgeReadings(source, pace, host.scheduler);
  }
  return shared(key, readings, { replay: true });
}

/** The overlap sensor finds the fetched trunk by itself, and only has to be told to look. */
function fetches(workspace: Workspace, { sensors }: Config, { settings, warn }: SensorContext): Observable<never> {
  const { host, place, shared, attempt } = workspace;
  const commonDir = place.git?.commonDir;
  if (!commonDir) return EMPTY;
  if (!sensors.forge?.fetch)
    return of(null).pipe(
      tap(() => attempt(() => removeFetchedTrunk(host, commonDir))),
      ignoreElements(),
    );
  let failures = 0;
  const once = of(null).pipe(
    filter(() => mayHaveRemote(place)),
    concatMap(() =>
      fetchTrunk(host, place.project, commonDir, sensors.overlap?.trunk).pipe(
        timeLimit(FETCH_TIMEOUT, 'it took too long', host.scheduler),
      ),
    ),
    map((hasMoved) => {
      failures = 0;
      if (hasMoved) ring(host, 'remote', place.project);
    }),
    reportFailure((error) => {
      failures++;
      warn(`cannot fetch the trunk: ${messageOf(error)}`);
    }),
  );
  const pause = (): Observable<unknown> => timer(settings.interval * 2 ** Math.min(failures, 5), host.scheduler);
  return shared(`fetch ${commonDir}`, () => once.pipe(repeat({ delay: pause }), ignoreElements()));
}

function countRun({ store, agentId }: Workspace, outcome: Parameters<ForgePort['countRun']>[0]): number {
  return store.write(() => {
    const before = openSessionOf(store, agentId)?.redRuns ?? 0;
    const redRuns = { red: before + 1, 'still red': before, green: 0 }[outcome];
    updateSession(store, agentId, { redRuns });
    return redRuns;
  });
}
