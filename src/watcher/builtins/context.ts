import { map, type Observable, of } from 'rxjs';
import { CONTEXT, contextSensor } from '../../../streams/sensors/context.js';
import type { ContextReading } from '../../../streams/usage.js';
import { environmentOf } from '../../harnesses/index.js';
import { openSessionOf, type Session, updateSession } from '../../sessions/sessions.js';
import type { Builtin } from './builtin.js';
import { countByCommand } from './context-command.js';
import { settledContext, transcriptChanges } from './session-context.js';

export const context: Builtin = {
  settings: CONTEXT,
  needsSession: true,
  create(workspace, { sensors }) {
    const { store, agentId, place, attempt } = workspace;
    const { command, window = null } = sensors.context ?? {};

    /** For other processes, which do not load this config. */
    function saveWindow(session: Session, contextWindow: number | null): void {
      if (contextWindow !== session.contextWindow) attempt(() => updateSession(store, agentId, { contextWindow }));
    }

    function reading(): Observable<ContextReading | undefined> {
      const session = openSessionOf(store, agentId);
      if (!session) return of(undefined);
      if (command) {
        return countByCommand(place, environmentOf(session)).pipe(
          map((count) => {
            saveWindow(session, count.window);
            return { ...count, resetAt: session.resetAt };
          }),
        );
      }
      saveWindow(session, window);
      return of(settledContext({ ...session, contextWindow: window }, place.worktree));
    }

    return contextSensor({ reading, changes: transcriptChanges(workspace) });
  },
};
