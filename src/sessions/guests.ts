import type { Harness } from '../harnesses/harness.js';
import type { Store } from '../store/store.js';
import { isAlive, pidOf } from '../system/processes/process-identity.js';
import { agentById } from './agents/agents.js';
import { closeGate } from './delivery/gates.js';
import { isSessionLive } from './presence.js';
import { type Session, sessionKnownAs, updateSession } from './sessions.js';

// A guest is a headless run that has resumed a session which is still open elsewhere. It has that session's id, and
// must neither take its place, nor read its mail, nor end it.

/** The open session of which this client is a guest. */
export function hostOf(store: Store, harness: Harness, sessionId: string, client: string): Session | undefined {
  const known = sessionKnownAs(store, harness.name, sessionId);
  if (known?.sessionId !== sessionId || known.process === client) return undefined;
  return isSessionLive(known, agentById(store, known.agentId)) && harness.isHeadless?.(pidOf(client))
    ? known
    : undefined;
}

/** The launcher cannot tell a guest's hooks from its host's, so all of them start Node while the guest runs. */
export function admitGuest(store: Store, { agentId, guest }: Session, client: string): void {
  if (guest === client) return;
  store.write(() => {
    updateSession(store, agentId, { guest: client });
    closeGate(agentId);
  });
}

export const hasGuest = ({ guest }: Session): boolean => !!guest && isAlive(guest, { quick: true }) === true;
