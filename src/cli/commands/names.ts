import { liveRemoteAgents } from '../../link/remote-agents.js';
import { USER } from '../../sessions/agents/identity.js';
import { presences } from '../../sessions/presence.js';
import { writeOut } from '../../system/output.js';
import { withStore } from '../with-agent.js';

/** Completions that a user has saved call this by name. It speaks as nobody, so it makes no agent. */
export default function names(): Promise<void> {
  return withStore((store) => {
    const agents = [...presences(store).map(({ agent }) => agent), ...liveRemoteAgents(store)];
    return writeOut(`${[...new Set([...agents.map(({ name }) => name), USER])].join('\n')}\n`);
  });
}
