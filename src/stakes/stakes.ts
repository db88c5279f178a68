import { basename, relative } from 'node:path';
import { putFile } from '../sessions/delivery/gates.js';
import type { Store } from '../store/store.js';
import { readText, removeFile } from '../system/files.js';
import { statePath } from '../system/paths.js';
import { type Occasion, toldTo } from './told.js';

// What an agent should know before it edits a file. Its watcher keeps that in a file for hooks, and beside it lists
// of words for the launcher, which starts Node for a payload that holds one.

/** Somebody else's interest in some files. */
export interface Stake {
  /** An agent is told once for each file and party. */
  readonly party: string;
  /** The trunk, or the agents of a worktree. */
  readonly names: readonly string[];
  /** As a line describes that worktree. */
  readonly where?: string;
  /** The worktrees whose copies of the files it concerns. */
  readonly worktrees: readonly string[];
  readonly files: readonly string[];
  readonly reason: Change;
}

/** The party has changed the files since the commit `base`: in its worktree, or by that commit. */
export interface Change {
  readonly base: string;
  readonly now: { readonly worktree: string } | { readonly commit: string };
}

export interface AgentStakes {
  /** The agent's own. */
  readonly worktree: string;
  readonly guard: boolean;
  readonly stakes: readonly Stake[];
}

const MAX_LISTED_ELSEWHERE = 200;

const pathOf = (agentId: number, kind: string): string => statePath('stakes', `${agentId}.${kind}`);

export const stakesOf = (agentId: number): AgentStakes | undefined =>
  JSON.parse(readText(pathOf(agentId, 'json'), Infinity) ?? 'null') ?? undefined;

export function putStakes(store: Store, agentId: number, stakes: AgentStakes): void {
  if (stakes.stakes.length === 0) return void dropStakes(agentId);
  const text = JSON.stringify(stakes);
  if (readText(pathOf(agentId, 'json'), Infinity) === text) return;
  store.write(() => {
    putFile(pathOf(agentId, 'json'), text);
    putFile(pathOf(agentId, 'top'), `${JSON.stringify(stakes.worktree)}\n`);
    listUntold(store, agentId, stakes);
  });
}

export function dropStakes(agentId: number): void {
  for (const kind of ['json', 'top', 'read.paths', 'read.names', 'edit.paths', 'edit.names'])
    removeFile(pathOf(agentId, kind));
}

/** `paths` is for an agent at the top of its worktree, and `names` for one below. Call under the write lock. */
export function listUntold(store: Store, agentId: number, all = stakesOf(agentId)): void {
  if (!all) return;
  const isTold = toldTo(store, agentId);
  const byFolder = listedByFolder(all);
  for (const occasion of ['read', 'edit'] satisfies Occasion[]) {
    const isWanted = occasion === 'read' || all.guard;
    const here: string[][] = [];
    const elsewhere = isWanted ? [...byFolder].map((worktree) => waysInto(all.worktree, worktree)) : [];
    for (const { party, worktrees, files } of isWanted ? all.stakes : []) {
      for (const worktree of worktrees.filter((one) => !byFolder.has(one))) {
        const untold = files.filter((file) => !isTold(occasion, { worktree, file, party }));
        if (worktree === all.worktree) here.push(untold);
        else elsewhere.push(asSeenFrom(folderOf(all.worktree, worktree), untold));
      }
    }
    const names = here.flat().map((file) => basename(file));
    putFile(pathOf(agentId, `${occasion}.paths`), wordList(here.flat(), elsewhere.flat()));
    putFile(pathOf(agentId, `${occasion}.names`), wordList(names, elsewhere.flat()));
  }
}

/** In a large fleet, any path into another worktree starts Node. One that holds the agent's own would match every hook. */
function listedByFolder({ worktree: own, stakes }: AgentStakes): Set<string> {
  const count = stakes.reduce((sum, { worktrees, files }) => sum + worktrees.length * files.length, 0);
  const all = new Set(count > MAX_LISTED_ELSEWHERE ? stakes.flatMap(({ worktrees }) => worktrees) : []);
  return new Set([...all].filter((worktree) => !`${own}/`.startsWith(`${worktree}/`)));
}

const waysInto = (own: string, worktree: string): string[] => [`${worktree}/`, `${relative(own, worktree)}/`];

const folderOf = (own: string, worktree: string): string =>
  relative(own, worktree).replace(/^(\.\.(\/|$))+/, '') || basename(worktree);

/** What both a relative and an absolute path to each file must hold. */
function asSeenFrom(folder: string, files: readonly string[]): string[] {
  return files.map((file) => `${folder}/${files.length > MAX_LISTED_ELSEWHERE ? file.split('/')[0] : file}`);
}

/** Of each path, the longest part that neither JSON nor a shell would write in another way. */
function wordList(...paths: readonly string[][]): string | undefined {
  const plain = (path: string): string =>
    path.split(/[^\w./-]+/).reduce((longest, part) => (part.length > longest.length ? part : longest)) || 'tool_input';
  const words = new Set(paths.flat().map(plain));
  return words.size > 0 ? `${[...words].join('\n')}\n` : undefined;
}
