import type { Observation } from '../../operators/observation.js';
import { type Activity, type Actor, authorOf, during, signed, soleActor } from '../activity.js';
import { dirtyFiles, type GitChange, type GitSnapshot } from './git-changes.js';

/** The changes of one poll, with the times that tell who made them. */
export interface GitNews {
  readonly changes: readonly GitChange[];
  readonly snapshot: GitSnapshot;
  /** When each newly dirty file changed. */
  readonly fileTimes: ReadonlyMap<string, number>;
  /** The poll before, and this one. */
  readonly since: number;
  readonly at: number;
}

const MOVES_HEAD = /^git (commit|merge|rebase|reset|pull|cherry-pick|revert|am|checkout|switch|bisect)\b/;
const SWITCHES = /^git (switch|checkout|branch|rebase|bisect)\b/;
const CONFLICTS = /^git (merge|rebase|pull|cherry-pick|revert|am|stash|apply)\b/;

/** When the last of it happened. A hook from before then cannot have reported it. */
export function happenedAt({ changes, snapshot: { changedAt }, fileTimes, at }: GitNews): number {
  const times = changes.map(({ kind }) => {
    if (kind === 'branch') return changedAt.branch;
    if (kind === 'commit' || kind === 'ahead') return changedAt.head;
    return kind === 'conflict' || kind === 'clean' ? changedAt.index : 0;
  });
  return Math.min(
    at,
    [...times, ...fileTimes.values()].reduce((a, b) => Math.max(a, b), 0),
  );
}

/** A hook has reported the command behind each change. A file's author is never that sure before all hooks are in. */
export function isExplained(news: GitNews, activity: readonly Activity[]): boolean {
  return news.changes.every((change) => !change.files && actorOf(change, news, activity));
}

export function attributed(news: GitNews, activity: readonly Activity[]): Observation[] {
  return news.changes.flatMap((change) =>
    change.files ? dirtyByAuthor(change.files, news, activity) : signed(change, actorOf(change, news, activity)),
  );
}

function ran(activity: readonly Activity[], pattern: RegExp, time: number): Activity[] {
  return during(activity, time).filter(({ kind, subject }) => kind === 'command' && pattern.test(subject));
}

function actorOf({ kind }: GitChange, { snapshot, since }: GitNews, activity: readonly Activity[]): Actor | undefined {
  const { branch, changedAt } = snapshot;
  switch (kind) {
    case 'branch':
      return soleActor(ran(activity, SWITCHES, changedAt.branch).filter(({ subject }) => couldReach(subject, branch)));
    case 'commit':
    case 'ahead':
      return soleActor(ran(activity, MOVES_HEAD, changedAt.head));
    case 'conflict':
      return soleActor(ran(activity, CONFLICTS, changedAt.index));
    case 'clean':
      if (changedAt.index >= since) return soleActor(ran(activity, /^git /, changedAt.index));
      // With the index untouched, the last dirty file was removed or changed back, and nothing tells when.
      return soleActor(activity.filter(({ kind, at }) => kind !== 'read' && at >= since));
    default:
      // Whoever fetched them, the commits on the upstream are somebody else's.
      return undefined;
  }
}

function dirtyByAuthor(files: readonly string[], news: GitNews, activity: readonly Activity[]): Observation[] {
  const resetter = soleActor(ran(activity, MOVES_HEAD, news.snapshot.changedAt.head));
  const groups = new Map<string | undefined, { actor?: Actor; files: string[] }>();
  for (const file of files) {
    const time = news.fileTimes.get(file) ?? 0;
    // A reset makes a file dirty without touching it.
    const actor = authorOf(activity, file, time) ?? (time < news.since ? resetter : undefined);
    const group = groups.get(actor?.name) ?? { actor, files: [] };
    groups.set(actor?.name, group);
    group.files.push(file);
  }
  return [...groups.values()].map((group) => signed(dirtyFiles(group.files), group.actor));
}

/** A switch to another branch than the one that the command names was somebody else's. */
function couldReach(step: string, branch: string | undefined): boolean {
  const [, verb, ...names] = step.split(' ');
  if (verb === 'bisect' || !branch) return verb !== 'branch';
  return names.some((name) => name === branch || name.endsWith(`/${branch}`) || /^-$|[$@`]/.test(name));
}
