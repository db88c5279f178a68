import type { Author } from '../ownership/versions.js';

/** An uncommitted change that a command would take. */
export interface ThreatenedFile {
  readonly file: string;
  /** Those of the part that it would take. */
  readonly authors: readonly Author[];
  /** The person may have saved it while an agent's script ran. */
  readonly isInDoubt?: boolean;
  /** Whether the index has the file, and a change of it. */
  readonly isTracked: boolean;
  readonly isStaged: boolean;
  /** It takes only what has not been staged. */
  readonly sparesStaged?: boolean;
  /** Its content in HEAD. */
  readonly base?: string;
  /** The content that it takes from the index or from a stash, where the disk does not have the same. */
  readonly inGit?: string;
}

export interface FileThreat {
  readonly kind: 'discard' | 'stash' | 'commit' | 'remove worktree';
  readonly worktree: string;
  readonly files: readonly ThreatenedFile[];
}

export interface StashThreat {
  readonly kind: 'pop' | 'apply' | 'drop';
  /** Where the stash was made, as far as that is known. */
  readonly worktree: string;
  readonly files: readonly ThreatenedFile[];
  readonly commit: string;
  /** Such as `stash@{0}`. */
  readonly name: string;
  /** The name of the agent's own newest stash. */
  readonly own?: string;
}

export interface BranchThreat {
  readonly kind: 'delete branch';
  readonly worktree: string;
  readonly name: string;
  readonly commit: string;
  readonly unmerged: number;
  readonly owners: readonly number[];
}

export interface ProcessThreat {
  readonly kind: 'kill';
  /** Each is a client, with the agent whose session it holds, or else something that a live peer has started. */
  readonly victims: readonly {
    readonly pid: number;
    readonly name: string;
    readonly owner: Author;
    readonly isClient: boolean;
  }[];
  /** The agent's own among those that it would end. */
  readonly own: readonly number[];
}

/** What one step of a command would destroy or carry off. */
export type Threat = FileThreat | StashThreat | BranchThreat | ProcessThreat;

/** A threat, with the words of the step that poses it. */
export type Foreseen = Threat & { readonly step: string };

/** Those whose work it would take, other than that agent. */
export function victimsOf(threat: Threat, agentId: number): Author[] {
  if (threat.kind === 'kill') return threat.victims.map(({ owner }) => owner);
  const authors = threat.kind === 'delete branch' ? threat.owners : threat.files.flatMap(({ authors }) => authors);
  return [...new Set(authors)].filter((author) => author !== agentId);
}
