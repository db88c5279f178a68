import { allRegistered } from '../../harnesses/claude/registry.js';
import { HARNESSES } from '../../harnesses/index.js';
import type { Store } from '../../store/store.js';
import { ancestors, isAlive, isLocal, namespaceOf, pidOf } from '../../system/processes/process-identity.js';
import { presences } from '../presence.js';
import type { Agent } from './agents.js';
import { isPerson, meansPerson } from './identity.js';

// Clients set these for their commands, also where attend knows nothing of the session.
const CLIENT_VARIABLES = ['CLAUDECODE', 'COPILOT_CLI', 'COPILOT_AGENT_SESSION_ID', 'OPENCODE_PID'];
// Linux gives the machine's own pid namespace this fixed number. Elsewhere there is none.
const OUTERMOST_NAMESPACES = ['pid:[4026531836]', ''];

/** Whether this process speaks for the person, from outside every session. In doubt, it does not. */
export function isUserTerminal(store: Store, speaker: Agent): boolean {
  return isPerson(speaker) && !hasAgentVariables() && !hasAgentAncestor(store) && !mayBeSandboxed(store);
}

function hasAgentVariables(): boolean {
  const { ATTEND_AGENT } = process.env;
  return (
    HARNESSES.some((harness) => harness.marks()) ||
    CLIENT_VARIABLES.some((name) => process.env[name]) ||
    (!!ATTEND_AGENT && !meansPerson(ATTEND_AGENT))
  );
}

/** A command can drop its variables, but stays below its client. A sensor's script is below a watcher. */
function hasAgentAncestor(store: Store): boolean {
  const above = new Set([...ancestors()].map(({ pid }) => pid));
  const known = store.all<{ stamp: string }>(
    `SELECT process AS stamp FROM sessions WHERE ended_at IS NULL
     UNION SELECT guest FROM sessions WHERE ended_at IS NULL AND guest IS NOT NULL
     UNION SELECT process FROM leases UNION SELECT process FROM watchers`,
  );
  return (
    known.some(({ stamp }) => above.has(pidOf(stamp)) && isLocal(stamp) && isAlive(stamp) !== false) ||
    allRegistered().some(({ pid }) => above.has(pid))
  );
}

/** A client's sandbox hides the processes above it, so from inside every session seems to run elsewhere. */
export function mayBeSandboxed(store: Store): boolean {
  if (OUTERMOST_NAMESPACES.includes(namespaceOf())) return false;
  const clients = presences(store).flatMap(({ session }) => session?.process ?? []);
  return clients.length > 0 && !clients.some(isLocal);
}
