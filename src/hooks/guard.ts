import type { Harness } from '../harnesses/harness.js';
import type { Answer, HookEvent } from '../harnesses/hook-event.js';
import { sessionKnownAs } from '../sessions/sessions.js';
import { claimWarning, findStakes } from '../stakes/warning.js';
import type { Store } from '../store/store.js';
import { filesUsed } from './record.js';

/** Refuses the first edit of a file at stake. That is stored before it is said, so no failure can refuse twice. */
export function guard(store: Store, harness: Harness, event: HookEvent, say: (answer: Answer) => void): void {
  const session = sessionKnownAs(store, harness.name, event.sessionId);
  const findings = session ? findStakes(store, session, 'edit', () => filesUsed(event, 'edit')) : [];
  if (!session || findings.length === 0) return;
  say({ refusal: store.write(() => claimWarning(store, session, 'edit', findings))?.text });
}
