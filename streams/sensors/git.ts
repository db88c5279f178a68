import {
  concatMap,
  filter,
  from,
  map,
  merge,
  type Observable,
  type ObservableInput,
  of,
  type SchedulerLike,
  take,
  timer,
} from 'rxjs';
import type { Observation } from '../../operators/observation.js';
import type { Activity } from '../activity.js';
import { checkpointed, poll } from '../polling.js';
import { MINUTE, SECOND, type Sensor, type SensorSettings } from '../sensor.js';
import { attributed, type GitNews, happenedAt, isExplained } from './git-authors.js';
import { type GitSnapshot, gitChanges } from './git-changes.js';

interface GitPort {
  snapshot(): ObservableInput<GitSnapshot>;
  isAncestor(older: string, newer: string): ObservableInput<boolean>;
  fileChangedAt(file: string): number;
  /** HEAD, a ref or the index changed. */
  readonly changes: Observable<unknown>;
  /** What the agents in this worktree have done, as far as hooks have told. */
  activity(since: number): readonly Activity[];
  /** Those of them in the middle of a turn, each with the time of its last hook. */
  working(): readonly { readonly own: boolean; readonly heardAt: number }[];
  readonly hooks: Observable<unknown>;
}

export const GIT: SensorSettings = {
  name: 'git',
  description: 'working tree, branch and upstream',
  lane: 'event',
  threshold: 2,
  interval: 30 * SECOND,
  minInterval: 10 * SECOND,
  quietPolls: 4,
};

const MAX_REMEMBERED_FILES = 1000;
// An agent hears nothing before its next hook anyway. A peer's long command must not hold the news up for a name.
const WAIT_FOR_OWN_HOOK = 10 * MINUTE;
const WAIT_FOR_PEERS_HOOK = 5 * SECOND;

type State = GitSnapshot & { readonly takenAt: number };

export function gitSensor(git: GitPort): Sensor {
  function descends(before: GitSnapshot | undefined, now: GitSnapshot): ObservableInput<boolean> {
    if (!before?.head || before.head === now.head || before.branch !== now.branch) return of(true);
    return now.head ? git.isAncestor(before.head, now.head) : of(false);
  }

  function newsOf(before: State, snapshot: GitSnapshot, descended: boolean, at: number): GitNews[] {
    const changes = gitChanges(before, snapshot, descended);
    const fileTimes = new Map(
      changes.flatMap(({ files = [] }) => files.map((file) => [file, git.fileChangedAt(file)])),
    );
    return changes.length > 0 ? [{ changes, snapshot, fileTimes, since: before.takenAt, at }] : [];
  }

  /** A trigger fires while the command still runs. Who ran it is known at the hook that follows. */
  function onceReported(news: GitNews, scheduler: SchedulerLike): Observable<Observation[]> {
    const time = happenedAt(news);
    const awaited = ({ own, heardAt }: { own: boolean; heardAt: number }): boolean =>
      heardAt < time && scheduler.now() - time < (own ? WAIT_FOR_OWN_HOOK : WAIT_FOR_PEERS_HOOK);
    return merge(of(0), git.hooks, timer(SECOND, SECOND, scheduler)).pipe(
      filter(() => !git.working().some(awaited) || isExplained(news, git.activity(news.since))),
      take(1),
      map(() => attributed(news, git.activity(news.since))),
    );
  }

  return {
    ...GIT,
    observe: (context) =>
      poll<[GitSnapshot, boolean], State, GitNews>(context, {
        read: (before) =>
          from(git.snapshot()).pipe(
            concatMap((now) => from(descends(before, now)).pipe(map((yes): [GitSnapshot, boolean] => [now, yes]))),
          ),
        step: (before, [snapshot, descended], now) => ({
          state: { ...snapshot, takenAt: now },
          found: before ? newsOf(before, snapshot, descended, now) : [],
        }),
        triggers: git.changes,
        resume: true,
      }).pipe(
        concatMap(({ state, found: [news] }) =>
          (news ? onceReported(news, context.scheduler) : of([])).pipe(
            map((found) => ({ state: small(state), found })),
          ),
        ),
        checkpointed(context),
      ),
  };
}

/** Without its time, the checkpoint of a repository at rest stays the same and is not written again. */
function small({ takenAt: _, ...snapshot }: State): State {
  const { dirty = [], changedAt } = snapshot;
  const takenAt = Math.max(changedAt.head, changedAt.index);
  return { ...snapshot, takenAt, dirty: dirty.length > MAX_REMEMBERED_FILES ? undefined : snapshot.dirty };
}
