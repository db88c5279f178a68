import { distinctUntilChanged, map, type Observable } from 'rxjs';
import { sessionOf } from '../sessions/sessions.js';
import type { Workspace } from './workspace.js';

/** A hook of this agent's session has run. Other agents' hooks ring the same bell. */
export function ownHooks({ store, agentId, bell, attempt }: Workspace): Observable<unknown> {
  return bell('hook').pipe(
    map(() => attempt(() => sessionOf(store, agentId)?.hookAt)),
    distinctUntilChanged(),
  );
}
