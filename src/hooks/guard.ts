import type { Harness } from '../harnesses/harness.js';
import type { Answer, HookEvent } from '../harnesses/hook-event.js';
import { agentById } from '../sessions/agents/agents.js';
import { sessionKnownAs } from '../sessions/sessions.js';
import { warnOfCrossings } from '../sharing/claims/crossings.js';
import { isGuarded } from '../sharing/claims/guard-setting.js';
import { claimWarning, findStakes, together } from '../stakes/warning.js';
import type { Store } from '../store/store.js';
import { claimsCrossed, filesUsed } from './record.js';
import { isFromGuest } from './track.js';

/** Refuses the first edit of a file that is claimed or at stake. That is stored before it is said, so no failure can refuse twice. */
export function guard(store: Store, harness: Harness, event: HookEvent, say: (answer: Answer) => void): void {
  const session = sessionKnownAs(store, harness.name, event.sessionId);
  if (!session || isFromGuest(store, harness, event)) return;
  const { agentId } = session;
  const findings = findStakes(store, session, 'edit', () => filesUsed(event, 'edit'));
  const agent = agentById(store, agentId);
  const crossed = claimsCrossed(store, agent, event, 'attempt');
  const crossings = crossed.length > 0 && isGuarded(agent) ? crossed : [];
  if (findings.length + crossings.length === 0) return;
  const refusal = store.write(() =>
    together(warnOfCrossings(store, agentId, crossings), claimWarning(store, session, 'edit', findings)),
  );
  say({ refusal: refusal?.text });
}
