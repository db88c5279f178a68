import * as z from 'zod';
import { someOf } from '../../../streams/format.js';
import { agentById } from '../../agents/agents.js';
import { withTilde } from '../../host/paths.js';
import { isProjectPath, line, marks, name, projectPath, time, token } from '../../machines/fields.js';
import { markedProjects, marksOf } from '../../machines/machines.js';
import { relayState } from '../../machines/relay-state.js';
import { claimEdits, putRemoteClaims, remoteClaimsIn } from '../../machines/remote-claims.js';
import { draftOf } from '../../mail/draft.js';
import { reportEdits } from '../../overlap/claimed-edits.js';
import { markTold, type Subject, toldTo } from '../../overlap/told.js';
import { ATTEND, send } from '../../sending/send.js';
import { covers, sharedPaths } from '../../sharing/claims/globs.js';
import { type Claim, type OwnClaim, ownClaimsIn, shown } from '../../sharing/claims/standing.js';
import { recordedHolds } from '../../sharing/holds.js';
import { ring } from '../../store/bells.js';
import type { Store } from '../../store/store.js';
import type { Context } from '../context.js';
import { fitting, type Part } from './part.js';

const MAX_CLAIMS = 5000;
const MAX_EDITS = 200;
const BYTES_FOR_EDITS = 50_000;

const claimSchema = z.object({
  ref: token,
  marks,
  glob: projectPath,
  agent: name,
  worktree: line(300),
  note: line(400).nullable(),
  since: time,
  until: time,
});

const editSchema = z.object({
  claim: token,
  marks: marks.default(''),
  agent: name,
  file: projectPath,
  worktree: line(300),
});

const schema = z.object({
  claims: z.array(claimSchema).max(MAX_CLAIMS),
  /** By this machine's agents, inside the claims of other machines. */
  edits: z.array(editSchema).max(MAX_EDITS),
});

type Claims = z.infer<typeof schema>;

export const claims: Part<Claims> = { schema, read, only, keep };

function only({ claims, edits }: Claims, isShared: (marks: string) => boolean): Claims {
  return { claims: claims.filter(({ marks }) => isShared(marks)), edits: edits.filter(({ marks }) => isShared(marks)) };
}

type Shared = OwnClaim & { readonly project: string; readonly ref: string };

function standing(store: Store): Shared[] {
  const storeId = relayState(store)?.storeId;
  return [...new Set(recordedHolds(store, { kind: 'claim' }).map(({ scope }) => scope))].flatMap((project) =>
    ownClaimsIn(store, project).map((claim) => ({ ...claim, project, ref: `${storeId}.${claim.id}` })),
  );
}

async function read(context: Context): Promise<Claims> {
  const { host, store, projectMarks, log } = context;
  const own = standing(store);
  await projectMarks.learn(own.map(({ project }) => project));
  reportRivalsInNewClones(context);
  const all = own
    .map(({ ref, project, glob, agent, worktree, note, since, until }) => ({
      ref,
      marks: marksOf(store, project),
      glob,
      agent,
      worktree: withTilde(host, worktree),
      note,
      since,
      until: Math.ceil(until),
    }))
    .filter(({ marks, glob }) => marks && isProjectPath(glob));
  const told = fitting(all, MAX_CLAIMS);
  if (told.length < all.length) log(`too many claims: other machines hear only of ${told.length}`);
  const edits = claimEdits(store, MAX_EDITS)
    .filter(({ file }) => isProjectPath(file))
    .map(({ project, ...edit }) => ({
      ...edit,
      marks: marksOf(store, project),
      worktree: withTilde(host, edit.worktree),
    }));
  return { claims: told, edits: fitting(edits, MAX_EDITS, BYTES_FOR_EDITS) };
}

function keep(store: Store, machine: string, { claims, edits }: Claims): void {
  // Comparing globs is too slow to do under the lock.
  for (const project of putRemoteClaims(store, machine, claims)) store.afterCommit(() => reportRivals(store, project));
  if (edits.length > 0) tellHolders(store, machine, edits);
  store.afterCommit(() => ring(store.host, 'sharing'));
}

function tellHolders(store: Store, machine: string, edits: Claims['edits']): void {
  const own = new Map(standing(store).map((claim) => [claim.ref, claim]));
  for (const agent of new Set(edits.map(({ agent }) => agent))) {
    const claimedUses = edits.flatMap(({ claim: ref, agent: editor, file, worktree }) => {
      const claim = own.get(ref);
      return editor === agent && claim && covers(claim.glob, file)
        ? { use: 'edit' as const, claim, file, worktree }
        : [];
    });
    const name = `${agent}@${machine}`;
    reportEdits(store, { id: name, name, project: claimedUses[0]?.claim.project ?? null }, claimedUses);
  }
}

/** What other machines told earlier may be about a project whose marks have only now been learnt. */
function reportRivalsInNewClones({ host, store, knownClones }: Context): void {
  for (const { project, marks } of markedProjects(store)) {
    if (knownClones.has(`${marks} ${project}`)) continue;
    reportRivals(store, project);
    ring(host, 'remote', project);
    knownClones.add(`${marks} ${project}`);
  }
}

const subjectOf = ({ id }: Claim): Subject => ({ worktree: '', file: '', party: `rival claim ${id}` });

/** No machine waits for another, so two may grant the same files. Both claims stand, and each tells its own holder. */
function reportRivals(store: Store, project: string): void {
  const own = ownClaimsIn(store, project);
  const remote = remoteClaimsIn(store, project);
  const meets = sharedPaths();
  for (const agentId of new Set(own.map(({ agentId }) => agentId))) {
    const isTold = toldTo(store, agentId);
    const held = own.filter((claim) => claim.agentId === agentId);
    const met = ({ glob }: Claim): OwnClaim[] => held.filter((claim) => meets(claim.glob, glob));
    const rivals = remote.filter((claim) => !isTold('read', subjectOf(claim)) && met(claim).length > 0);
    if (rivals.length === 0) continue;
    const names = someOf([...new Set(rivals.map(({ agent }) => agent))]);
    const globs = someOf([...new Set(rivals.flatMap(met).map(({ glob }) => shown(glob)))]);
    const text = `${names} also claimed files in your claim ${globs}, before either machine knew of the other's. Agree who keeps them; attend claims lists both`;
    send(store, ATTEND, { agent: agentById(store, agentId) }, draftOf(text, {}), {
      along: () => markTold(store, agentId, 'read', rivals.map(subjectOf)),
    });
  }
}
