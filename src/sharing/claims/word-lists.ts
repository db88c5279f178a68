import { agentById } from '../../sessions/agents/agents.js';
import { putFile } from '../../sessions/delivery/gates.js';
import { openSessionsIn } from '../../sessions/presence.js';
import { openSessionOf } from '../../sessions/sessions.js';
import type { Store } from '../../store/store.js';
import { statePath } from '../../system/paths.js';
import { literalParts } from './globs.js';
import { type Claim, claimsIn } from './standing.js';

// For each agent, a word from each of its peers' claims: the launcher starts Node for a payload that holds one.
// Whoever claims writes them before its commit, and so does whoever opens a gate. They do not wait for the watcher.

const pathOf = (agentId: number, kind: string): string => statePath('stakes', `${agentId}.${kind}`);

// What neither JSON nor a shell would write in another way.
const IN_A_PATH = /[\w./-]+/g;
const IN_A_NAME = /[\w.-]+/g;
const ANY_CALL = 'tool_input';

const partsOf = (glob: string, plain: RegExp): string[] =>
  literalParts(glob).flatMap((part) => part.match(plain) ?? []);

/** What any path from the top of the worktree must hold. `name/**` covers a file of that name too. */
function pathWords(glob: string): string[] {
  const longest = partsOf(glob, IN_A_PATH).reduce((a, b) => (b.length >= a.length ? b : a), '');
  if (longest === '') return [ANY_CALL];
  const mayBeFile = glob.endsWith(`${longest}**`) && longest.length > 1;
  return mayBeFile ? [longest, `${longest.slice(0, -1)}"`, `${longest.slice(0, -1)}\\`] : [longest];
}

/** Below the top, a path is split between the folder and the call, so only a single name is sure to be whole. */
function nameWord(glob: string): string {
  const parts = partsOf(glob, IN_A_NAME);
  return parts.findLast(({ length }) => length > 2) ?? parts.at(-1) ?? ANY_CALL;
}

function putLists(agentId: number, worktree: string | null, claims: readonly Claim[]): void {
  const globs = claims.filter((claim) => claim.agentId !== agentId).map(({ glob }) => glob);
  const list = (words: readonly string[]): string | undefined =>
    globs.length > 0 ? `${[...new Set(words)].join('\n')}\n` : undefined;
  putFile(pathOf(agentId, 'claimed.top'), list([JSON.stringify(worktree)]));
  putFile(pathOf(agentId, 'claimed.names'), list(globs.map(nameWord)));
  putFile(pathOf(agentId, 'claimed.paths'), list(globs.flatMap(pathWords)));
}

/** Call under the write lock. An agent whose session has ended loses its lists. */
export function listClaimsFor(store: Store, agentId: number): void {
  const agent = openSessionOf(store, agentId) && agentById(store, agentId);
  putLists(agentId, agent?.worktree ?? null, agent ? claimsIn(store, agent.project) : []);
}

/** Call under the write lock. */
export function listClaimsForAll(store: Store, project: string): void {
  const claims = claimsIn(store, project);
  for (const { agent } of openSessionsIn(store, { project })) putLists(agent.id, agent.worktree, claims);
}
