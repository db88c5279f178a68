import { join } from 'node:path';
import type { Observable } from 'rxjs';
import { type Activity, authorOf } from '../../streams/activity.js';
import { HOUR } from '../../streams/sensor.js';
import type { FileOverlap } from '../../streams/sensors/overlap.js';
import { asking } from '../git/asking.js';
import { type Comparer, type Seen, see } from '../git/comparer.js';
import { activitySince, lastChangeIn } from '../sessions/activity.js';
import { type Agent, agentsSeenIn, type Post } from '../sessions/agents.js';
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
  /** Only the overlaps of these worktrees, each from its side. By default those between any two. */
  readonly of?: readonly string[];
  /** One who asks from a worktree without being live there. */
  readonly visitor?: { readonly agent: Agent; readonly worktree: string };
  /** How old a status may be, where no hook has reported a change since. */
  readonly maxAge?: number;
  /** The milliseconds after which no further file is compared. */
  readonly timeout?: number;
}

export function survey(
  store: Store,
  comparer: Comparer,
  { project, of, visitor, maxAge = 0, timeout = Infinity }: SurveyOptions,
): Observable<Survey> {
  return asking(async (ask) => {
    const occupants = occupantsOf(store, project);
    if (visitor && !occupants.get(visitor.worktree)?.some(({ id }) => id === visitor.agent.id)) {
      occupants.set(visitor.worktree, [visitor.agent, ...(occupants.get(visitor.worktree) ?? [])]);
    }
    const worktrees = [...occupants.keys()].filter(isStillThere).sort();
    comparer.keepOnly(worktrees);
    const seen: Seen[] = [];
    for (const worktree of worktrees.length > 1 ? worktrees : []) {
      // A damaged worktree is its own git sensor's to report, and must not end the others' warnings.
      await see(worktree, Math.max(lastChangeIn(store, worktree), Date.now() - maxAge), ask).then(
        (one) => seen.push(one),
        () => {},
      );
    }
    const pairs = seen.flatMap((ours, i) =>
      seen.flatMap((theirs, j) =>
        (of ? i !== j && of.includes(ours.worktree) : i < j) ? [[ours, theirs] as const] : [],
      ),
    );

    const activity = new Map<string, readonly Activity[]>();
    function party({ worktree, branch: name }: Seen, file: string): Party {
      const branch = name ?? null;
      const agents = occupants.get(worktree) ?? [];
      if (agents.length < 2) return { worktree, branch, agents };
      if (!activity.has(worktree)) activity.set(worktree, activitySince(store, { agentId: 0, worktree }, 0));
      return { worktree, branch, agents: authorsAmong(agents, activity.get(worktree) ?? [], file, worktree) };
    }

    const round = { ask, deadline: Date.now() + timeout };
    const overlaps: Overlap[] = [];
    let partial = false;
    for (const [ours, theirs] of pairs) {
      const comparison = await comparer.compare(ours, theirs, round);
      partial ||= comparison.partial;
      for (const overlap of comparison.overlaps) {
        overlaps.push({ ...overlap, us: party(ours, overlap.ours.path), them: party(theirs, overlap.theirs.path) });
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
  for (const { agent, worktree } of presences(store, { project })) {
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

export const isOurs = ({ us }: Overlap, { agentId, worktree }: Post): boolean =>
  us.worktree === worktree && us.agents.some(({ id }) => id === agentId);
