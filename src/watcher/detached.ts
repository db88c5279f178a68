import { filter, interval, merge, startWith, takeUntil } from 'rxjs';
import { oneLine, shorten } from '../../operators/text.js';
import { messageOf } from '../../streams/format.js';
import { DEFAULTS } from '../config/defaults.js';
import { loadConfig, NO_CONFIG } from '../config/load.js';
import { ensureWatcher } from '../hooks/launch.js';
import { agentById } from '../sessions/agents.js';
import { isSessionLive } from '../sessions/presence.js';
import { endDeadSessions } from '../sessions/session-life.js';
import { sessionOf, updateSession } from '../sessions/sessions.js';
import { logFailure } from '../system/failure-log.js';
import { installedBuild } from '../system/installation.js';
import { untilStopped } from '../system/until-stopped.js';
import { TICK } from './lease.js';
import type { PlannedSensor } from './plan.js';
import { storeSink } from './store-sink.js';
import { wakes } from './wakes.js';
import { watcher } from './watcher.js';
import { openWorkspace, type Workspace } from './workspace.js';

/** The watcher that a hook launches. It lives as long as its session does. */
export async function runDetached(agentId: number): Promise<void> {
  const build = installedBuild();
  const workspace = openWorkspace({ agentId, detached: true, onDiagnostic: (text) => logFailure('watcher', text) });
  const { store, place, attempt } = workspace;
  let plans: readonly PlannedSensor[] = [];

  function onConfigProblem(message: string): void {
    logFailure('config', message);
    attempt(() => updateSession(store, agentId, { warning: `attend: ${shorten(oneLine(message), 300)}` }));
  }

  const loaded = await loadConfig(place).catch((error: unknown) => {
    onConfigProblem(`${messageOf(error)}; running on the defaults`);
    return NO_CONFIG;
  });

  const over = merge(workspace.bell('presence'), interval(TICK)).pipe(
    startWith(0),
    filter(() => !isWanted(workspace)),
  );
  const watching = watcher(workspace, {
    loaded,
    build,
    sink: storeSink(workspace, (sensor) => plans.find(({ settings }) => settings.name === sensor)?.wake),
    beside: wakes(workspace),
    onConfigProblem,
    onPlan(planned, { wake }) {
      plans = planned;
      attempt(() => updateSession(store, agentId, { wakeLimit: { ...DEFAULTS.wake, ...wake }.max_per_hour }));
    },
  });
  try {
    await untilStopped(watching.pipe(takeUntil(over)));
    endDeadSessions(store);
    // An idle session runs no hook that would launch the new build.
    if (installedBuild() !== build && isWanted(workspace)) ensureWatcher(store, agentId);
  } finally {
    workspace.unsubscribe();
  }
}

function isWanted({ store, agentId, worktree }: Workspace): boolean {
  const [agent, session] = [agentById(store, agentId), sessionOf(store, agentId)];
  return !!session && isSessionLive(session, agent) && agent.worktree === worktree;
}
