import * as z from 'zod';
import { presences } from '../../agents/presence.js';
import { withTilde } from '../../host/paths.js';
import { FRESH_FOR, MAX_FILES, putRemoteChanges, recordedChanges } from '../../machines/changed-paths.js';
import { isProjectPath, line, marks, name, projectPath } from '../../machines/fields.js';
import { marksOf } from '../../machines/machines.js';
import { ring } from '../../store/bells.js';
import type { Context } from '../context.js';
import { fitting, type Part } from './part.js';

const MAX_GROUPS = 1000;
const MAX_AGENTS = 100;

const commit = z.string().regex(/^[0-9a-f]{12}$/);

const changesSchema = z.object({
  marks,
  worktree: line(300),
  branch: line(200).nullable(),
  agents: z.array(name).min(1).max(MAX_AGENTS),
  commits: z.array(commit).max(1000),
  files: z.array(z.tuple([projectPath, commit.nullable()]).readonly()).max(MAX_FILES),
});

type Changes = z.infer<typeof changesSchema>[];

/** The paths that live agents have changed. */
export const changes: Part<Changes> = {
  schema: z.array(changesSchema).max(MAX_GROUPS),
  read,
  only: (all, isShared) => all.filter(({ marks }) => isShared(marks)),
  keep: putRemoteChanges,
};

async function read(context: Context): Promise<Changes> {
  const { host, store, projectMarks, log } = context;
  const live = presences(store);
  const recorded = recordedChanges(store);
  const fresh = new Set(recorded.filter(({ at }) => host.now() - at < FRESH_FOR).map(({ worktree }) => worktree));
  const unsurveyed = live.filter(({ project, worktree }) => !fresh.has(worktree) && marksOf(store, project));
  for (const { project } of unsurveyed) askForSurvey(context, project);

  await projectMarks.learn(recorded.map(({ project }) => project));
  const names = new Map(live.map(({ agent }) => [agent.id, agent.name]));
  const all = recorded
    .flatMap(({ project, changes }) =>
      changes.map(({ worktree, branch, agents, commits, files }) => ({
        marks: marksOf(store, project),
        worktree: withTilde(host, worktree),
        branch,
        commits: [...commits],
        agents: agents.flatMap((id) => names.get(id) ?? []).slice(0, MAX_AGENTS),
        files: files.filter(([path]) => isProjectPath(path)).slice(0, MAX_FILES),
      })),
    )
    .filter(({ marks, agents, files }) => marks && agents.length > 0 && files.length > 0)
    .sort((a, b) => a.files.length - b.files.length);
  const told = fitting(all, MAX_GROUPS);
  if (told.length < all.length) log('too many paths are changed: other machines hear nothing of the largest worktrees');
  return told;
}

/** It does not ask at every look, since a worktree with no commit is never surveyed. */
function askForSurvey({ host, surveysAsked }: Context, project: string): void {
  if (host.monotonic() - (surveysAsked.get(project) ?? -Infinity) < FRESH_FOR / 2) return;
  surveysAsked.set(project, host.monotonic());
  ring(host, 'remote', project);
}
