import { oneLine } from '../../../operators/text.js';
import { someOf } from '../../../streams/format.js';
import { HOUR } from '../../../streams/sensor.js';
import type { Agent } from '../../agents/agents.js';
import { liveSessionOf } from '../../agents/presence.js';
import { agentOfWait } from '../../agents/waits.js';
import { isInside } from '../../host/paths.js';
import { ring } from '../../store/bells.js';
import type { Store } from '../../store/store.js';
import { trackPlace } from '../../store/worktrees.js';
import { InputError } from '../../system/errors.js';
import { foldingIn } from '../../system/letter-case.js';
import { locate, type Place } from '../../system/place.js';
import { superprojectOf } from '../../system/superproject.js';
import { addHold, dropHold, updateHold } from '../holds.js';
import { reapHolds } from '../inconsistency.js';
import { type GaveUp, type Wanted, waitFor } from '../waits/wait-for.js';
import { covers, remembering, sharedPaths, unescaped } from './globs.js';
import { withdrawLapses } from './lapses.js';
import { type Claim, claimsIn, shown } from './standing.js';
import { MAX_GLOBS, projectGlobs, tooManyGlobs } from './typed-globs.js';

interface ClaimOptions {
  readonly note?: string;
  /** In milliseconds, as is the next. */
  readonly lasts?: number;
  readonly wait?: number;
  readonly signal?: AbortSignal;
  onBlocked?(held: readonly Claim[]): void;
}

/** `held` are the claims of others that stood in the way. With no wait, the reason is `held`. */
type Refusal = (GaveUp | { readonly reason: 'held' }) & { readonly held: readonly Claim[] };

// Every peer that is told pays for it in tokens.
const MAX_NOTE = 200;

/** A submodule of the agent's project is still its project. Outside git, so is a folder below the agent's own. */
export function placeOfClaims(store: Store, { project }: Pick<Agent, 'project'>, folder: string): () => Place {
  const place = locate(folder);
  if (!place.git && project && isInside(place.project, project)) return () => ({ project, worktree: project });
  const around = superprojectOf(place);
  return trackPlace(store, around.project === project ? around : place);
}

/** Claims all of the globs, as typed in that folder, or none. One that the agent already holds is renewed. */
export async function claim(
  store: Store,
  me: Agent,
  folder: string,
  typed: readonly string[],
  { note: given, lasts = HOUR, wait = 0, signal, onBlocked }: ClaimOptions = {},
): Promise<{ claims: Claim[] } | Refusal> {
  if (typed.length === 0) throw new InputError('say what to claim: attend claim GLOB…');
  if (given && [...given.trim()].length > MAX_NOTE)
    throw new InputError(`the note is over the limit of ${MAX_NOTE} characters: say it in one short line`);
  const note = given === undefined ? undefined : oneLine(given);
  const place = placeOfClaims(store, me, folder);
  const globs = projectGlobs(store.host, place(), folder, typed);
  let ownId = me.id;
  const own = (): Claim[] => claimsIn(store, place().project).filter(({ agentId }) => agentId === ownId);
  const meets = sharedPaths();
  const fold = foldingIn(place().project);
  const folded = globs.map(fold);
  const meetsOurs = remembering((theirs) => folded.some((glob) => meets(glob, fold(theirs))));
  let held: Claim[] = [];

  function isFree(): boolean {
    held = claimsIn(store, place().project).filter(({ agentId, glob }) => agentId !== ownId && meetsOurs(glob));
    return held.length === 0;
  }

  function take(): Claim[] {
    const { project, worktree } = place();
    const before = new Map(own().map(({ glob, id }) => [fold(glob), id]));
    if (new Set([...before.keys(), ...folded]).size > MAX_GLOBS) throw tooManyGlobs();
    const terms = { value: note, process: liveSessionOf(store, me)?.process, until: store.host.now() + lasts };
    for (const name of globs) {
      const id = before.get(fold(name));
      if (id) updateHold(store, id, terms);
      else addHold(store, { kind: 'claim', scope: project, name, agentId: ownId, worktree, ...terms });
    }
    withdrawLapses(store, ownId, globs);
    // The relay listens, to tell other machines.
    store.afterCommit(() => ring(store.host, 'sharing'));
    return own().filter(({ glob }) => folded.includes(fold(glob)));
  }

  const wanted: Wanted = {
    kind: 'claim',
    scope: place().project,
    name: someOf(globs.map(shown)),
    timeout: wait,
    signal,
    on: () => [...new Set(held.flatMap(({ agentId }) => agentId ?? []))],
    onBlocked: () => onBlocked?.(held),
  };
  const outcome = await waitFor(store, me, wanted, (waitId) => {
    ownId = agentOfWait(store, waitId) ?? ownId;
    // The first look does the comparing, so that the one under the write lock is quick.
    if (!isFree()) return undefined;
    reapHolds(store, { kind: 'claim', scope: place().project });
    return store.write(() => (isFree() ? take() : undefined));
  });
  if ('value' in outcome) return { claims: outcome.value };
  return wait > 0 ? { ...outcome, held } : { reason: 'held', held };
}

/** Gives up the agent's claims that lie within these globs, or with none, all that it has in the project. */
export function release(store: Store, me: Agent, folder: string, typed: readonly string[] = []): Claim[] {
  const place = placeOfClaims(store, me, folder)();
  const fold = foldingIn(place.project);
  const globs = typed.length > 0 ? projectGlobs(store.host, place, folder, typed).map(fold) : ['**'];
  const isMeant = (held: string): boolean => globs.some((glob) => glob === held || covers(glob, unescaped(held)));
  const meant = claimsIn(store, place.project).filter(({ agentId, glob }) => agentId === me.id && isMeant(fold(glob)));
  return store.write(() => meant.filter(({ id }) => dropHold(store, id)));
}
