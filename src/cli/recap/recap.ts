import { firstValueFrom, switchMap } from 'rxjs';
import { messageOf } from '../../../streams/format.js';
import { SECOND } from '../../../streams/sensor.js';
import { programOf } from '../../../streams/sensors/build-names.js';
import { DEFAULT_WATCH } from '../../../streams/sensors/tools.js';
import { type Command, commandsSince } from '../../agents/activity.js';
import { type Agent, agentsSeenSince, uniqueName } from '../../agents/agents.js';
import { presences } from '../../agents/presence.js';
import { sessionOf } from '../../agents/sessions.js';
import { loadConfig } from '../../config/load.js';
import { countLeftovers } from '../../leftovers/leftovers.js';
import { type Build, buildsSince } from '../../lines/builds.js';
import { linkState } from '../../machines/machine-status.js';
import { remoteAgentOf, remotePeers } from '../../machines/remote-agents.js';
import { receivedCounts } from '../../mail/history.js';
import { ledger } from '../../sharing/ledger.js';
import type { Store } from '../../store/store.js';
import { statOf } from '../../system/files.js';
import { locate } from '../../system/place.js';
import type { Breakage, Overlap } from '../../watcher/overlap/overlaps.js';
import { Surveyor } from '../../watcher/overlap/survey.js';
import { gapLines } from '../output/overlap-text.js';
import { byProject, projectNames, type Selection } from '../projects.js';
import { reviewWorkOfTheDead } from '../top/dead-work.js';
import { ledgerIn } from '../top/overview.js';
import { branchesOf } from './branches.js';
import { type SignedCommit, signedCommits } from './commits.js';
import { lossesOfOthers } from './losses.js';
import { mailSent } from './mail-sent.js';
import { failingIn, waitingOnSomebody } from './outstanding.js';

export type Recap = Awaited<ReturnType<typeof recapSince>>;

/** A worktree's work that the trunk does not have. */
interface Unmerged {
  readonly project: string;
  readonly worktree: string;
  readonly branch: string | null;
  readonly uncommitted: number;
  readonly commits: number;
}

interface Findings {
  readonly commits: (SignedCommit & { readonly project: string })[];
  readonly builds: (BuildRun & { readonly agentId: number | null })[];
  readonly conflicts: Overlap[];
  readonly breaks: Breakage[];
  readonly unmerged: Unmerged[];
  /** What could not be looked at. */
  readonly problems: string[];
}

const SURVEY_TIMEOUT = 10 * SECOND;
// An agent is marked as seen only twice a minute.
const SEEN_LATE = 60 * SECOND;

const byTime = (a: { at: number }, b: { at: number }): number => a.at - b.at;

/** What every agent has done since then, and all that is outstanding now, however old. */
export async function recapSince(store: Store, since: number, shown: Selection) {
  await reviewWorkOfTheDead(store);
  const live = new Set(presences(store).map(({ agent }) => agent.id));
  const everyone = agentsSeenSince(store, 0).sort((a, b) => (a.name < b.name ? -1 : 1));
  const active = everyone.filter(({ id, seenAt }) => live.has(id) || seenAt > since - SEEN_LATE);
  const recorded = buildsSince(store, since);
  const found: Findings = { commits: [], builds: [...recorded], conflicts: [], breaks: [], unmerged: [], problems: [] };
  for (const project of new Set(active.filter(shown.has).flatMap((agent) => agent.project ?? []))) {
    await lookAt(store, project, since, recorded, found).catch((error) =>
      found.problems.push(`${project} was not fully read: ${messageOf(error)}`),
    );
  }

  const commitsOf = (id?: number) =>
    found.commits
      .filter(({ agentId }) => agentId === id)
      .sort(byTime)
      .map(({ hash, subject, at, project, worktree }) => ({ hash, subject, at, project, worktree }));
  const received = receivedCounts(store, since);
  const standIns = everyone.filter(({ machine }) => machine);
  const agents = everyone
    .filter((agent) => !agent.machine && shown.has(agent))
    .map((agent) => ({
      name: agent.name,
      address: uniqueName(store, agent),
      machine: agent.machine ?? null,
      harness: sessionOf(store, agent.id)?.harness ?? null,
      project: agent.project,
      worktree: agent.worktree,
      live: live.has(agent.id),
      commits: commitsOf(agent.id),
      builds: found.builds
        .filter(({ agentId }) => agentId === agent.id)
        .sort(byTime)
        .map(({ at, tool, code }) => ({ at, tool: programOf(tool), command: tool, code })),
      sent: mailSent(store, agent.id, since),
      received: received.get(agent.id) ?? 0,
    }));
  const { conflicts, breaks, unmerged, problems } = found;
  const workers = [
    ...agents
      .filter((one) => one.live || one.commits.length + one.builds.length + one.sent.length > 0)
      .map((one) => ({ ...one, projectKey: undefined })),
    ...remoteWorkers(store, standIns, since, received).filter(({ name }) => shown.hasAgentNamed(name)),
  ];
  const otherCommits = commitsOf(undefined);
  const nameOf = projectNames([...workers, ...otherCommits]);
  return {
    since,
    agents: workers
      .map(({ projectKey, ...worker }) => ({ ...worker, projectName: nameOf({ ...worker, projectKey }) }))
      .sort(byProject),
    otherCommits: otherCommits.map((commit) => ({ ...commit, projectName: nameOf(commit) })),
    outstanding: {
      ...waitingOnSomebody(store, live, shown),
      ...ledgerIn(shown, ledger(store)),
      failing: failingIn(store, shown),
      conflicts,
      breaks,
      unmerged,
    },
    leftovers: countLeftovers(store, shown.has),
    losses: lossesOfOthers(store, since).filter(({ agent }) => shown.hasAgentNamed(agent)),
    ...branchesOf(store, everyone.filter(shown.has), since),
    problems,
    link: linkState(store),
  };
}

async function lookAt(store: Store, project: string, since: number, recorded: readonly Build[], found: Findings) {
  const place = statOf(project) && locate(project);
  const sensors = place && (await loadConfig(store.host, place, new Map())).config.sensors;
  for (const run of commandsSince(store, project, since, sensors?.processes?.watch ?? DEFAULT_WATCH)) {
    const { agentId, at, subject: tool, code } = run;
    // Hooks also report a build that `attend build` has recorded.
    const isSame = (one: Build) => one.agentId === agentId && one.tool === tool && run.since <= one.at && one.at <= at;
    if (!recorded.some(isSame)) found.builds.push({ agentId, at, tool, code });
  }
  if (!place?.git) return;
  for (const commit of await signedCommits(store, place, since, found.problems))
    found.commits.push({ ...commit, project });
  const survey = await firstValueFrom(
    Surveyor.open(store, project, sensors?.overlap).pipe(
      switchMap((surveyor) => surveyor.survey({ all: project, withStandings: true, timeout: SURVEY_TIMEOUT })),
    ),
  );
  found.conflicts.push(...survey.overlaps.filter(({ conflict }) => conflict));
  found.breaks.push(...survey.breaks);
  for (const { worktree, branch, uncommitted, commits } of survey.standings)
    if (uncommitted + commits.size > 0)
      found.unmerged.push({ project, worktree, branch, uncommitted, commits: commits.size });
  found.problems.push(...gapLines(project, survey));
}

/** The code is null where the client did not tell how it ended. */
export type BuildRun = Pick<Command, 'at' | 'code'> & { readonly tool: string };

/** Agents of other machines. Of their work, only the mail that has come to or from this machine is known. */
function remoteWorkers(store: Store, standIns: readonly Agent[], since: number, received: Map<number, number>) {
  const peers = remotePeers(store);
  // One that was renamed may have a stand-in under each name.
  const known = standIns.map((agent) => ({ ...agent, name: remoteAgentOf(store, agent)?.name ?? agent.name }));
  const machines = new Map([...peers, ...known].map(({ name, machine }) => [name, machine ?? null]));
  return [...machines.keys()].sort().flatMap((name) => {
    const peer = peers.find((one) => one.name === name);
    const ids = known.filter((one) => one.name === name).map(({ id }) => id);
    const sent = ids.flatMap((id) => mailSent(store, id, since)).sort(byTime);
    if (!peer && sent.length === 0) return [];
    return {
      name,
      address: name,
      machine: machines.get(name) ?? null,
      harness: peer?.harness ?? null,
      project: peer?.project ?? null,
      projectKey: peer?.projectKey,
      worktree: peer?.worktree ?? null,
      live: !!peer && peer.status !== 'unreachable',
      commits: [],
      builds: [],
      sent,
      received: ids.reduce((sum, id) => sum + (received.get(id) ?? 0), 0),
    };
  });
}
