import { concatMap, from, map, type Observable, type ObservableInput, of } from 'rxjs';
import { checkpointed, poll } from '../polling.js';
import { SECOND, type Sensor, type SensorSettings } from '../sensor.js';
import { type GitChange, type GitSnapshot, gitChanges } from './git-changes.js';

export interface GitPort {
  snapshot(): ObservableInput<GitSnapshot>;
  isAncestor(older: string, newer: string): ObservableInput<boolean>;
  /** HEAD, a ref or the index changed. */
  readonly changes: Observable<unknown>;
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

export function gitSensor(git: GitPort): Sensor {
  function descends(before: GitSnapshot | undefined, now: GitSnapshot): ObservableInput<boolean> {
    if (!before?.head || before.head === now.head || before.branch !== now.branch) return of(true);
    return now.head ? git.isAncestor(before.head, now.head) : of(false);
  }

  return {
    ...GIT,
    observe: (context) =>
      poll<[GitSnapshot, boolean], GitSnapshot, GitChange>(context, {
        read: (before) =>
          from(git.snapshot()).pipe(
            concatMap((now) => from(descends(before, now)).pipe(map((yes): [GitSnapshot, boolean] => [now, yes]))),
          ),
        step: (before, [now, descended]) => ({ state: now, found: before ? gitChanges(before, now, descended) : [] }),
        triggers: git.changes,
        resume: true,
      }).pipe(
        map(({ state, found }) => ({
          state: (state.dirty?.length ?? 0) > MAX_REMEMBERED_FILES ? { ...state, dirty: undefined } : state,
          found: found.map(({ magnitude, text }) => ({ magnitude, text })),
        })),
        checkpointed(context),
      ),
  };
}
