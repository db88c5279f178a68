// The guard before a shell command: it refuses, once, what would take the work of others, and keeps a copy of what goes.
import { realpathSync } from 'node:fs';
import { Subject } from 'rxjs';
import { grouped } from '../../streams/format.js';
import { agentById, findAgent, nameFrom } from '../agents/agents.js';
import { logFailure } from '../host/failure-log.js';
import { perHost } from '../host/host.js';
import type { CallKey } from '../ownership/calls.js';
import { within } from '../ownership/look.js';
import { newDraft, publish, removeFolder } from '../rescue/copies.js';
import { keepFiles, type Wanted } from '../rescue/keep.js';
import type { Step } from '../shell/steps.js';
import type { Store } from '../store/store.js';
import { nearestFolder } from '../system/files.js';
import { locate } from '../system/place.js';
import { foresee } from './foresee.js';
import { Foresight } from './foresight.js';
import { forgetAnnounced, noteLoss } from './losses.js';
import { type CopyOutlook, refusalOf } from './refusal.js';
import { noteRefusal, passIfRefused } from './refusals.js';
import { type FileThreat, type Foreseen, type StashThreat, type Threat, victimsOf } from './threat.js';

type WithFiles = (FileThreat | StashThreat) & Pick<Foreseen, 'step'>;

export interface LetThrough extends CallKey {
  readonly steps: readonly Step[];
}

/** A command's words are never stored, so only the process that has guarded it can look at it again. */
export const commandsLetThrough = perHost(() => new Subject<LetThrough>());

// The launcher gives up after 2 s, and the command then runs.
const TIME_FOR_VERDICT = 1400;
const TIME_FOR_ALL = 1700;
// A refusal promises only a copy that took this long at most, so that the second try has time to spare.
const TIME_TO_PROMISE = 600;

/** Returns the refusal, if there is one. */
export async function guardCommand(store: Store, call: CallKey, steps: readonly Step[], cwd: string) {
  const { host } = store;
  const { agentId } = call;
  const deadline = host.monotonic() + TIME_FOR_ALL;
  const threats = await within(host, TIME_FOR_VERDICT, (ask) => foresee(new Foresight(store, agentId, ask), steps));
  const toOthers = threats.filter((threat) => victimsOf(threat, agentId).length > 0);

  if (toOthers.length > 0 && !passIfRefused(store, call, cwd)) {
    const outlook = await tryCopies(store, byCopy(threats), Math.min(deadline, host.monotonic() + TIME_TO_PROMISE));
    noteRefusal(store, call, cwd);
    const folder = realpathSync.native(nearestFolder(cwd));
    const { project } = agentById(store, agentId);
    function nameOf(id: number): string {
      const agent = findAgent(store, id);
      return agent ? nameFrom(store, agent, project) : 'an agent';
    }
    return refusalOf(toOthers, { agentId, folder, worktree: locate(folder).worktree, nameOf }, outlook);
  }

  if (threats.length > 0) forgetAnnounced(store, call);
  await keepCopies(store, call, threats, deadline);
  for (const threat of threats) if (threat.kind === 'delete branch') noteLoss(store, call, threat);
  commandsLetThrough(host).next({ ...call, steps });
  return undefined;
}

export async function keepCopies(store: Store, call: CallKey, threats: readonly Foreseen[], deadline: number) {
  for (const group of byCopy(threats)) {
    const copy = await keepCopy(store, call.agentId, group, deadline);
    for (const threat of group) noteLoss(store, call, threat, copy);
  }
}

const byCopy = (threats: readonly Foreseen[]): [WithFiles, ...WithFiles[]][] => [
  ...grouped(threats.filter(losesFiles), copyKeyOf).values(),
];

function losesFiles(threat: Foreseen): threat is WithFiles {
  return 'files' in threat && threat.kind !== 'commit' && threat.kind !== 'apply';
}

const copyKeyOf = (threat: Threat & WithFiles): string => ('commit' in threat ? threat.commit : threat.worktree);

function wantedOf(threat: WithFiles): Wanted[] {
  if ('commit' in threat) return threat.files.map(({ file, base, inGit }) => ({ file, base, inGit }));
  return threat.files.flatMap(({ file, base, inGit }) => [
    { file, base },
    ...(inGit ? [{ file, inGit, isStaged: true }] : []),
  ]);
}

/** It never fails. The draft is missing if not even its folder could be made. */
async function draftOf({ host }: Store, threats: readonly [WithFiles, ...WithFiles[]], deadline: number) {
  const wanted = [...grouped(threats.flatMap(wantedOf), ({ file, isStaged }) => `${isStaged} ${file}`).values()];
  const { worktree } = threats[0];
  let folder: string | undefined;
  try {
    const draft = newDraft(host);
    folder = draft;
    const kept = await within(host, Math.max(0, deadline - host.monotonic()) + 100, (ask) =>
      keepFiles(
        { host, ask, worktree, folder: draft, deadline },
        wanted.map(([first]) => first),
      ),
    );
    return { folder, ...kept };
  } catch (error) {
    logFailure(host, 'guard', `no copy could be made in ${worktree}: ${error}`);
    if (folder) removeFolder(folder);
    return undefined;
  }
}

/** Makes the copies and throws them away, since only that shows that they can be made. */
async function tryCopies(
  store: Store,
  all: readonly [WithFiles, ...WithFiles[]][],
  deadline: number,
): Promise<CopyOutlook> {
  for (const threats of all) {
    const draft = await draftOf(store, threats, deadline);
    if (draft) removeFolder(draft.folder);
    if (!draft || draft.missing.length > 0) return 'impossible';
  }
  return all.length > 0 ? 'kept' : 'none';
}

async function keepCopy(
  store: Store,
  agentId: number,
  threats: readonly [WithFiles, ...WithFiles[]],
  deadline: number,
) {
  const { host } = store;
  const draft = await draftOf(store, threats, deadline);
  if (draft?.files.length === 0) removeFolder(draft.folder);
  if (!draft?.files.length) return undefined;
  const { folder, files, missing } = draft;
  const { project, worktree, git } = locate(threats[0].worktree);
  const command = [...new Set(threats.map(({ step }) => step))].join(' && ');
  const agent = agentById(store, agentId).name;
  return publish(host, folder, { at: host.now(), agent, project, worktree, gitDir: git?.dir, command, files, missing });
}
