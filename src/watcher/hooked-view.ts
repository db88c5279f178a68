import { concatMap, defer, finalize, type Observable, of, retry, timer } from 'rxjs';
import type { Batch, Disclosure } from '../../operators/observation.js';
import { oneLine, shorten } from '../../operators/text.js';
import { messageOf } from '../../streams/format.js';
import { DEFAULTS } from '../config/defaults.js';
import { openGate } from '../hooks/slots.js';
import { queueNotices } from '../sessions/delivery/notices.js';
import { type Session, updateSession } from '../sessions/sessions.js';
import { wakeIfDue } from '../sessions/wakes/wakes.js';
import { forgetGuarded, setGuarded } from '../sharing/claims/guard-setting.js';
import { listClaimsFor } from '../sharing/claims/word-lists.js';
import { dropStakes } from '../stakes/stakes.js';
import { leavePost, takePost } from '../store/watchers.js';
import { type PlannedSensor, wakesAt } from './plan.js';
import { view } from './view.js';
import { TICK, type Workspace } from './workspace.js';

/** One session's view in its project's watcher. Its lines wait in the store for the next hook. */
export function hookedView(workspace: Workspace): Observable<unknown> {
  const { store, agentId, place, attempt, warn } = workspace;
  let plans: readonly PlannedSensor[] = [];

  function wakes({ sensor, magnitude }: Disclosure): boolean {
    return wakesAt(plans.find(({ settings }) => settings.name === sensor)?.wake, magnitude);
  }

  function change(changes: Partial<Session>, batch: Batch = []): void {
    store.write(() => {
      updateSession(store, agentId, changes);
      for (const disclosure of batch) queueNotices(store, agentId, disclosure, wakes(disclosure));
      openGate(store, agentId);
    });
    if (batch.some(wakes)) attempt(() => wakeIfDue(store, agentId));
  }

  function later(error: unknown): Observable<unknown> {
    warn(messageOf(error));
    return timer(TICK);
  }

  const post = takePost(store, workspace, place.project, { shared: true });
  return view(workspace, {
    onConfigProblem(message) {
      warn(message);
      attempt(() => change({ warning: `attend: ${shorten(oneLine(message), 300)}` }));
    },
    onPlan(planned, { wake, sensors }) {
      plans = planned;
      // The sensors start afresh, and those that are still on put them back.
      attempt(() => dropStakes(agentId));
      attempt(() => setGuarded(agentId, !!sensors.overlap?.guard));
      attempt(() => change({ wakeLimit: { ...DEFAULTS.wake, ...wake }.max_per_hour }));
    },
  }).pipe(
    concatMap((batch) => defer(() => of(change({}, batch))).pipe(retry({ delay: later }))),
    finalize(() => attempt(() => dropStakes(agentId))),
    finalize(() => attempt(() => forgetGuarded(agentId))),
    finalize(() => attempt(() => store.write(() => listClaimsFor(store, agentId)))),
    finalize(() => attempt(() => leavePost(store, post))),
  );
}
