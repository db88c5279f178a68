// What is known of each worktree's work, for `attend branches`.
import { basename } from 'node:path';
import { plural, someOf } from '../../../streams/format.js';
import { DAY } from '../../../streams/sensor.js';
import { DEFAULT_WATCH } from '../../../streams/sensors/tools.js';
import { commandsSince } from '../../agents/activity.js';
import { oncePerAgent, presences } from '../../agents/presence.js';
import { summaryIn } from '../../forge/branches.js';
import type { Standing } from '../../git/merge/standing.js';
import { buildsSince } from '../../lines/builds.js';
import type { Store } from '../../store/store.js';
import type { Breakage, Overlap, Party, Survey } from '../../watcher/overlap/overlaps.js';
import type { Candidate } from './landing.js';

// Two sources may tell of one run, this far apart. Then the one that knows the outcome counts.
const SAME_RUN_WITHIN = 5000;
const rankOfRun = ({ at, code }: { at: number; code: number | null }): number =>
  code === null ? at - SAME_RUN_WITHIN : at;

export type BranchRow = ReturnType<typeof branchRows>[number];

const RUNNERS = [
  ...DEFAULT_WATCH,
  ...'pytest vitest jest rspec tox bun uv poetry mix dotnet just gradlew mvnw'.split(' '),
];
const TESTS = /test|spec|jest|tox|\bcheck\b|\bverify\b/;

const nameOf = ({ branch, worktree }: Pick<Party, 'branch' | 'worktree'>): string => branch ?? basename(worktree);

/** Each conflict or break of that worktree, from its side. */
function clashesOf(worktree: string, all: readonly (Overlap | Breakage)[]) {
  return all.flatMap((found) => {
    const { us, them, adapts } = found;
    const isOurs = us.worktree === worktree;
    if (!isOurs && (them.trunk || them.machine || them.worktree !== worktree)) return [];
    const other = isOurs ? them : us;
    const isOwnFile = 'kind' in found && (found.changedBy === 'ours') === isOurs;
    const file = 'kind' in found && !isOwnFile ? found.usedIn : found.file;
    return { with: nameOf(other), trunk: other.trunk, file: file || null, adapts: (adapts !== 'theirs') === isOurs };
  });
}

export function branchRows(store: Store, project: string, survey: Survey) {
  const since = store.host.now() - DAY;
  const builds = buildsSince(store, since).map(({ tool, ...build }) => ({ ...build, subject: tool }));
  const runs = [...commandsSince(store, project, since, RUNNERS), ...builds].filter(({ subject }) =>
    TESTS.test(subject),
  );
  const live = oncePerAgent(presences(store, { project }));

  function lastTestIn({ worktree, changedAt }: Standing) {
    const [last] = runs.filter((run) => run.worktree === worktree).sort((a, b) => rankOfRun(b) - rankOfRun(a));
    return last ? { command: last.subject, code: last.code, at: last.at, changedSince: changedAt > last.at } : null;
  }

  return survey.standings.map((standing) => {
    const { worktree, branch, head, isTrunk, uncommitted, commits, behind, isPushed } = standing;
    const others = survey.standings.filter((other) => other.head !== head && other.commits.size > 0);
    return {
      name: nameOf(standing),
      branch,
      worktree,
      trunk: isTrunk,
      agents: live
        .filter((one) => one.worktree === worktree)
        .map(({ agent }) => agent.name)
        .sort(),
      uncommitted,
      ahead: commits.size,
      behind,
      pushed: isPushed,
      builtOn: others.filter((other) => commits.has(other.head)).map(nameOf),
      stopped: survey.stopped.find((one) => one.worktree === worktree)?.operation ?? null,
      tests: lastTestIn(standing),
      forge: summaryIn(store, worktree),
      conflicts: clashesOf(
        worktree,
        survey.overlaps.filter(({ conflict }) => conflict),
      ),
      breaks: clashesOf(worktree, survey.breaks),
      unchecked:
        survey.failures.some((one) => one.worktree === worktree) ||
        clashesOf(
          worktree,
          survey.overlaps.filter(({ unchecked, them }) => unchecked && !them.machine),
        ).length > 0,
    };
  });
}

export function candidateOf(row: BranchRow): Candidate {
  const { name, uncommitted, stopped, tests, forge, conflicts, breaks, builtOn, unchecked } = row;
  const all = [
    ...conflicts.map((one) => ({ ...one, what: 'conflict' })),
    ...breaks.map((one) => ({ ...one, what: 'break' })),
  ];
  const withTrunk = (what: string): string[] => {
    const some = all.filter((one) => one.trunk && one.what === what);
    const files = some.flatMap(({ file }) => file ?? []);
    return some[0]
      ? [`a fix for its ${what} with ${some[0].with}${files.length > 0 ? ` in ${someOf([...new Set(files)])}` : ''}`]
      : [];
  };
  const obstacles = [
    stopped && `the end of its ${stopped}`,
    uncommitted > 0 && `a commit of ${plural(uncommitted, 'file')}`,
    ...withTrunk('conflict'),
    ...withTrunk('break'),
    tests?.code && `a pass of ${tests.command}, which last failed`,
    // The forge may know a newer trunk than this clone has fetched.
    forge?.conflicts && withTrunk('conflict').length === 0 && `a fix for the conflict of ${forge.pull} on the forge`,
    forge?.checks === 'failed' && `a pass of ${someOf(forge.failed)}`,
    forge?.checks === 'pending' && 'the end of its checks',
    forge?.review === 'changes requested' && 'the changes that a review has asked for',
    unchecked && 'a look at what attend overlap --check could not compare',
  ];
  return {
    name,
    obstacles: obstacles.filter((one) => typeof one === 'string'),
    clashes: all.filter(({ trunk }) => !trunk).map(({ with: other, what, adapts }) => ({ other, what, adapts })),
    parents: builtOn,
  };
}
