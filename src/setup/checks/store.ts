import { messageOf } from '../../../streams/format.js';
import { isWatched, presences } from '../../sessions/presence.js';
import { assertHealthy, latestHooks } from '../../store/health.js';
import { Store } from '../../store/store.js';
import { isDiskFull } from '../../system/disk.js';
import { statOf } from '../../system/files.js';
import { statePath, withTilde } from '../../system/paths.js';
import { NO_REPOSITORY } from '../../system/place.js';
import { runningSensors } from '../../watcher/running-sensors.js';
import { sensorFailures } from '../../watcher/sensor-state.js';
import { type Check, ok, problem, warning } from './check.js';

interface StoreFindings {
  readonly checks: readonly Check[];
  /** Missing when the store cannot be read. */
  readonly latestHooks?: ReadonlyMap<string, number>;
}

const TIMEOUT = 2000;

export function checkStore(): StoreFindings {
  const path = statePath('attend.db');
  let store: Store | undefined;
  try {
    if (isDiskFull(statePath()))
      return { checks: [problem('store', `the disk that holds ${withTilde(path)} is full`, 'free some space')] };
    if (!statOf(path))
      return { checks: [ok('store', `${withTilde(path)} is made on first use`)], latestHooks: new Map() };
    store = new Store({ timeout: TIMEOUT });
    assertHealthy(store);
    return {
      checks: [ok('store', `${withTilde(path)} is sound`), ...checkWatchers(store), ...checkSensors(store)],
      latestHooks: latestHooks(store),
    };
  } catch (error) {
    // The store's errors read "cause: fix".
    const [, cause, fix] = /^(.*): (.*)$/s.exec(messageOf(error)) ?? [];
    return {
      checks: [problem('store', cause ?? messageOf(error), fix ?? `move ${statePath()} aside to start afresh`)],
    };
  } finally {
    store?.close();
  }
}

/** Only a hook launches a watcher, so a session that has had none is owed none. */
function checkWatchers(store: Store): Check[] {
  return presences(store)
    .filter(({ session }) => session?.hookAt)
    .map(({ agent, worktree }) => {
      const whose = `${agent.name} in ${withTilde(worktree)}`;
      const names = runningSensors(store, { agentId: agent.id, worktree })
        .map(({ settings }) => settings.name)
        .join(', ');
      return isWatched(store, agent)
        ? ok('watcher', `running for ${whose}${names ? `, with ${names}` : ''}`)
        : problem('watcher', `not running for ${whose}`, 'send a prompt in that session, which starts it again');
    });
}

/** A folder that is no repository is no fault. */
function checkSensors(store: Store): Check[] {
  return presences(store).flatMap(({ agent, worktree }) =>
    [...sensorFailures(store, { agentId: agent.id, worktree })]
      .filter(([, failure]) => !failure.endsWith(NO_REPOSITORY))
      .map(([sensor, failure]) =>
        warning('sensor', `${sensor} fails for ${agent.name}: ${failure}`, 'mend it, or turn it off in the config'),
      ),
  );
}
