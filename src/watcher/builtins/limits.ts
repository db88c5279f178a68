import { auditTime, filter, merge, of } from 'rxjs';
import { SECOND } from '../../../streams/sensor.js';
import { LIMITS, type LimitsReading, limitsSensor } from '../../../streams/sensors/limits.js';
import { wasIdleWake } from '../../agents/activity.js';
import { openSessionOf } from '../../agents/sessions.js';
import { limitOf, noteWindows, windowsOf } from '../../agents/usage-limits.js';
import { clientNamed } from '../../clients/index.js';
import type { Session } from '../../clients/session.js';
import { type Builtin, hooksOf } from '../workspace.js';

// A transcript lags its hooks, and a busy agent's is not worth reading after each.
const AFTER_HOOKS = 3 * SECOND;

export const limits: Builtin = {
  settings: LIMITS,
  create(workspace, { wake }) {
    const { host, store, agentId } = workspace;
    const client = clientNamed(openSessionOf(store, agentId)?.harness);

    function resumeAt(session: Session): number | undefined {
      // What a wake that was cut off has delivered would otherwise lie there unanswered.
      const isWanted = wake?.after_limit || wasIdleWake(store, session);
      const limit = isWanted && !session.headless ? limitOf(store, session) : undefined;
      // A client that resumes by itself does so only where it knows when.
      return client?.resumesAfterLimit && limit?.resetsAt ? undefined : limit?.holdsUntil;
    }

    function reading(): LimitsReading {
      const session = openSessionOf(store, agentId);
      if (!session) return { windows: [] };
      const told = session.transcript ? client?.usageWindows?.(session.transcript) : undefined;
      if (told) noteWindows(store, session, told.windows);
      return { windows: windowsOf(store, session), resumeAt: resumeAt(session) };
    }

    const hooks = hooksOf(workspace, 'agentId').pipe(
      filter(() => !!client?.usageWindows),
      auditTime(AFTER_HOOKS, host.scheduler),
    );
    return limitsSensor({ reading: () => of(reading()), changes: merge(hooks, workspace.bell('limits')) });
  },
};
