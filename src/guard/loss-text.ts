import { plural } from '../../streams/format.js';
import type { Author } from '../ownership/versions.js';
import type { NumberedCopy } from '../rescue/copies.js';
import { asWord } from './foresee.js';
import type { LossThreat } from './losses.js';
import { listOf } from './refusal.js';

const VERBS = {
  discard: 'discarded',
  stash: 'stashed',
  commit: 'committed',
  'remove worktree': 'removed a worktree with',
  pop: 'popped a stash with',
  apply: 'applied a stash with',
  drop: 'dropped a stash with',
} as const;

const MAX_NAMED = 3;

export function filesLostBy(threat: LossThreat, owner: Author): string[] {
  return 'files' in threat ? threat.files.filter(({ authors }) => authors.includes(owner)).map(({ file }) => file) : [];
}

interface LossFact {
  readonly actor: string;
  readonly owner: Author;
  /** How the owner is called, as in `your` or `api's`. */
  readonly whose: string;
  readonly threat: LossThreat;
  readonly copy?: NumberedCopy;
}

/** `tests discarded your changes to src/db.ts: attend rescue 7 brings them back` */
export function lossText({ actor, owner, whose, threat, copy }: LossFact): string {
  if (threat.kind === 'delete branch') {
    const remedy = `git branch ${asWord(threat.name)} ${threat.commit.slice(0, 12)}`;
    return `${actor} deleted ${whose} branch ${threat.name}: ${remedy} brings it back`;
  }
  const files = filesLostBy(threat, owner);
  const which = whichOf(files);
  const lost = owner === null ? `changes to ${which} that no agent was seen to make` : `${whose} changes to ${which}`;
  const whatHappened = `${actor} ${VERBS[threat.kind]} ${lost}`;
  if (threat.stashedAs) return `${whatHappened} (${threat.stashedAs})`;
  return whatHappened + remedyFor(files, copy);
}

/** For the person, of discarded changes that count as an agent's only because its script was running. */
export function doubtText(actor: string, threat: LossThreat, copy?: NumberedCopy): string[] {
  if (threat.kind !== 'discard' && threat.kind !== 'remove worktree') return [];
  const files = threat.files.flatMap(({ file, authors, isInDoubt }) =>
    isInDoubt && !authors.includes(null) ? file : [],
  );
  const lost = `changes to ${whichOf(files)} that may be yours, made while an agent's script ran`;
  return files.length > 0 ? [`${actor} ${VERBS[threat.kind]} ${lost}${remedyFor(files, copy)}`] : [];
}

const whichOf = (files: readonly string[]): string =>
  files.length > MAX_NAMED ? plural(files.length, 'file') : listOf(files);

function remedyFor(files: readonly string[], copy?: NumberedCopy): string {
  if (!copy) return ', and attend has no copy';
  const isPartial = copy.missing.some((missing) => files.some((file) => `${missing}/`.startsWith(`${file}/`)));
  return `: attend rescue ${copy.id} brings ${isPartial ? 'some of them' : 'them'} back`;
}
