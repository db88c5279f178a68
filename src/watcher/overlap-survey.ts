import { join } from 'node:path';
import type { Observable } from 'rxjs';
import { type Activity, authorOf } from '../../streams/activity.js';
import { HOUR } from '../../streams/sensor.js';
import type { FileOverlap } from '../../streams/sensors/overlap.js';
import { asking } from '../git/asking.js';
import type { Comparer } from '../git/comparer.js';
import { activitySince, lastChangeIn } from '../sessions/activity.js';
import { type Agent, agentsSeenIn } from '../sessions/agents.js';
import { isPerson } from '../sessions/identity.js';
import { presences } from '../sessions/presence.js';
import type { Store } from '../store/store.js';
import { changedAt, statOf } from '../system/files.js';
import { locate } from '../system/place.js';

/** One side of an overlap: a worktree, and those in it whose change it is. */
export interface Party {
  readonly worktree: string;
  readonly branch: string | null;
  readonly agents: readonly Pick<Agent, 'id' | 'name'>[];
}

export interface Overlap extends FileOverlap {
  readonly us: Party;
  readonly them: Party;
}

interface Survey {
  readonly overlaps: readonly Overlap[];
  readonly partial: boolean;
}

interface SurveyOptions {
  readonly project: string;
  /** Only this agent's, from its side. By default those between any two worktrees. */
  readonly of?: { readonly agent: Agent; readonly worktree: string };
  /** The milliseconds after which no further file is compared. */
  readonly timeout?: number;
}

export function survey(
  store: Store,
  comparer: Comparer,
  { project, of, timeout = Infinity }: SurveyOptions,
): Observable<Survey> {
  return asking(async (ask) => {
    const occupants = occupantsOf(store, project);
    if (of && !occupants.get(of.worktree)?.some(({ id }) => id === of.agent.id)) {
      occupants.set(of.worktree, [of.agent, ...(occupants.get(of.worktree) ?? [])]);
    }
    const worktrees = [...occupants.keys()].filter(isStillThere).sort();
    const pairs = of
      ? worktrees.flatMap((other) =>
          other === of.worktree || !worktrees.includes(of.worktree) ? [] : [[of.worktree, other] as const],
        )
      : worktrees.flatMap((one, i) => worktrees.slice(i + 1).map((other) => [one, other] as const));
    comparer.keepOnly(worktrees);

    const activity = new Map<string, readonly Activity[]>();
    function party(worktree: string, branch: string | null, file: string): Party {
      const agents = occupants.get(worktree) ?? [];
      if (agents.length < 2) return { worktree, branch, agents };
      if (!activity.has(worktree)) activity.set(worktree, activitySince(store, { agentId: 0, worktree }, 0));
      return { worktree, branch, agents: authorsAmong(agents, activity.get(worktree) ?? [], file, worktree) };
    }

    const round = { ask, deadline: Date.now() + timeout, lastChangeIn: (tree: string) => lastChangeIn(store, tree) };
    const overlaps: Overlap[] = [];
    let partial = false;
    for (const [ours, theirs] of pairs) {
      const comparison = await comparer.compare(ours, theirs, round);
      partial ||= comparison.partial;
      for (const overlap of comparison.overlaps) {
        const us = party(ours, comparison.branches[0], overlap.ours.path);
        if (of && !us.agents.some(({ id }) => id === of.agent.id)) continue;
        overlaps.push({ ...overlap, us, them: party(theirs, comparison.branches[1], overlap.theirs.path) });
      }
    }
    return { overlaps: overlaps.sort((a, b) => Number(b.conflict) - Number(a.conflict)), partial };
  });
}

function isStillThere(worktree: string): boolean {
  const place = statOf(worktree) && locate(worktree);
  return place?.worktree === worktree && place.git !== undefined;
}

/** The live agents of each worktree. Unmerged work outlasts a session, so for an hour the last one stands for it. */
function occupantsOf(store: Store, project: string): Map<string, Agent[]> {
  const occupants = new Map<string, Agent[]>();
  for (const { agent, worktree } of presences(store).filter((presence) => presence.project === project)) {
    occupants.set(worktree, [...(occupants.get(worktree) ?? []), agent]);
  }
  for (const agent of agentsSeenIn(store, project, Date.now() - HOUR)) {
    if (agent.worktree && !isPerson(agent) && !occupants.has(agent.worktree)) occupants.set(agent.worktree, [agent]);
  }
  return occupants;
}

/** Where hooks do not tell whose change it is, it may be anybody's. */
function authorsAmong(
  agents: readonly Agent[],
  activity: readonly Activity[],
  file: string,
  worktree: string,
): readonly Agent[] {
  const editors = activity.filter(({ kind, subject }) => kind === 'edit' && subject === file);
  const names = [...editors, authorOf(activity, file, changedAt(join(worktree, file)))].map((actor) => actor?.name);
  const authors = agents.filter(({ name }) => names.includes(name));
  return authors.length > 0 ? authors : agents;
}
