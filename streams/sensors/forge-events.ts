// Compares one reading of a branch with what was known of it. Nothing here reads the store or the clock.
import { shorten } from '../../operators/text.js';
import { grouped } from '../format.js';
import {
  type BranchReading,
  type Check,
  isShown,
  type Pull,
  type Remark,
  stateOfChecks,
  type Verdict,
  verdictOf,
} from './forge-model.js';

export interface KnownPull extends Omit<Pull, 'conflicts' | 'remarks'> {
  /** How many readings in a row have shown a conflict. Gitea shows one while it is only checking. */
  readonly conflictReadings: number;
  readonly verdict: Verdict | null;
  /** The latest of those that may be shown. */
  readonly remarks: readonly Remark[];
  readonly hiddenRemarks: number;
  readonly seenIds: readonly string[];
  /** A stamp may miss a remark of its own second, so they are `settled` only once read after the stamp stood. */
  readonly remarksAre: 'behind' | 'read' | 'settled';
}

export interface KnownBranch {
  readonly commit: string | null;
  readonly checks: readonly Check[];
  /** The reading before had the same checks. Until then, one that is slow to start may be missing. */
  readonly isSteady: boolean;
  readonly hasToldPass: boolean;
  readonly pull?: KnownPull;
  readonly trunk: { readonly name: string; readonly fails: readonly string[] };
}

interface OfCommit {
  readonly commit: string;
  readonly pull?: string;
}

export type ForgeEvent =
  | (OfCommit & {
      readonly type: 'failed';
      readonly checks: readonly Check[];
      readonly trunk: KnownBranch['trunk'];
      /** No other check of this run had failed before. */
      readonly isNewRun: boolean;
      /** It had failed before attend first looked, or a check of its name already fails on this commit. */
      readonly isOld: boolean;
    })
  | (OfCommit & { readonly type: 'passed'; readonly count: number })
  | { readonly type: 'remarks'; readonly pull: string; readonly remarks: readonly Remark[]; readonly isMerged: boolean }
  | { readonly type: 'hidden remarks'; readonly pull: string; readonly count: number }
  | { readonly type: 'conflict'; readonly pull: string; readonly base: string }
  | { readonly type: 'merged' | 'closed'; readonly pull: string; readonly base: string; readonly at?: number };

interface Circumstances {
  /** Remarks from before then are history. */
  readonly since: number;
  /** This is the first reading of a branch that was pushed before attend looked. */
  readonly isHistory: boolean;
  /** The branch is the trunk, and its commit was not pushed from this clone. */
  readonly isOthers: boolean;
  /** The checks changed only a moment ago, so the same checks again prove nothing. */
  readonly isTooSoon?: boolean;
}

const CONFLICT_READINGS = 2;
const MAX_REMARKS = 200;
const MAX_REMARK_LENGTH = 8000;

const failed = (checks: readonly Check[]): Check[] => checks.filter(({ state }) => state === 'failed');
const signatureOf = (checks: readonly Check[]): string => `${checks.map(({ run, state }) => `${run} ${state}`).sort()}`;

export const hasConflict = (pull?: KnownPull): boolean =>
  pull?.state === 'open' && pull.conflictReadings >= CONFLICT_READINGS;

/** Nobody cares for the checks of a commit whose pull request is over. */
const isOver = ({ commit, pull }: KnownBranch): boolean =>
  commit === null || (!!pull && pull.state !== 'open' && pull.commit === commit);

export function compare(
  before: KnownBranch | undefined,
  reading: BranchReading,
  given: Circumstances,
): { known: KnownBranch; events: ForgeEvent[] } {
  const { commit } = reading;
  const same = before?.commit === commit ? before : undefined;
  const checks = reading.checks.map((check) => ({
    ...check,
    log: check.log ?? same?.checks.find(({ run }) => run === check.run)?.log,
  }));
  const isSteady = !!same && signatureOf(same.checks) === signatureOf(checks) && (same.isSteady || !given.isTooSoon);
  const state = stateOfChecks(checks);
  const passes = state === 'passed' && (isSteady || given.isHistory);
  const hasToldPass = passes || (state !== 'failed' && !!same?.hasToldPass);
  const pull = reading.pull ? knownPull(before?.pull, reading.pull, given) : pullThatStays(before, commit);
  const known = { commit, checks, isSteady, hasToldPass, pull, trunk: knownTrunk(before, reading) };

  const events = reading.pull && pull ? pullEvents(before?.pull, reading.pull, pull, given) : [];
  if (commit === null || isOver(known) || given.isOthers) return { known, events };
  const ofCommit = { commit, pull: pull?.state === 'open' ? pull.label : undefined };
  const failedBefore = failed(same?.checks ?? []).map(({ run }) => run);
  const news = failed(checks).filter(({ run }) => !failedBefore.includes(run));
  if (news.length > 0) {
    const isNewRun = news.length === failed(checks).length;
    // A workflow often runs each job twice, for the push and for the pull request.
    const earlier = failed(checks).filter((check) => !news.includes(check));
    const isOld = given.isHistory || news.every(({ name }) => earlier.some((check) => check.name === name));
    events.push({ type: 'failed', ...ofCommit, checks: news, trunk: known.trunk, isNewRun, isOld });
  }
  if (passes && !same?.hasToldPass && !given.isHistory)
    events.push({ type: 'passed', ...ofCommit, count: checks.filter((check) => check.state === 'passed').length });
  return { known, events };
}

/** A check that failed on the trunk still counts while it runs again there. */
function knownTrunk(before: KnownBranch | undefined, { trunk }: BranchReading): KnownBranch['trunk'] {
  const failing = trunk.checks.filter(
    ({ name, state }) => state === 'failed' || (state === 'pending' && before?.trunk.fails.includes(name)),
  );
  return { name: trunk.name, fails: failing.map(({ name }) => name) };
}

/** A reading may miss a pull request, as once its branch is deleted. One that is over goes when the branch moves on. */
function pullThatStays(before: KnownBranch | undefined, commit: string | null): KnownPull | undefined {
  const { pull } = before ?? {};
  return pull?.state === 'open' || commit === null || pull?.commit === commit ? pull : undefined;
}

const ifSame = (last: KnownPull | undefined, pull: Pull): KnownPull | undefined =>
  last?.number === pull.number && last.repository === pull.repository ? last : undefined;

function knownPull(last: KnownPull | undefined, pull: Pull, { isHistory }: Circumstances): KnownPull {
  const { conflicts, remarks, ...facts } = pull;
  const before = ifSame(last, pull);
  const counted = before?.conflictReadings ?? 0;
  const withThisOne = isHistory ? CONFLICT_READINGS : Math.min(counted + 1, CONFLICT_READINGS);
  const ifKnown = conflicts ? withThisOne : 0;
  const conflictReadings = conflicts === undefined ? counted : ifKnown;
  const isStampSteady = before?.stamp === pull.stamp;
  if (!remarks) {
    const isUpToDate = (isStampSteady && before.remarksAre === 'settled') || (isHistory && pull.state !== 'open');
    const kept = before ?? { verdict: null, remarks: [], hiddenRemarks: 0, seenIds: [] };
    return { ...kept, ...facts, conflictReadings, remarksAre: isUpToDate ? 'settled' : 'behind' };
  }
  const shown = remarks.filter(isShown);
  return {
    ...facts,
    conflictReadings,
    verdict: verdictOf(remarks),
    remarks: inOrder(shown).slice(-MAX_REMARKS),
    hiddenRemarks: remarks.length - shown.length,
    seenIds: remarks.map(({ id }) => id),
    remarksAre: isStampSteady ? 'settled' : 'read',
  };
}

function inOrder(remarks: readonly Remark[]): Remark[] {
  return remarks
    .map((remark) => ({ ...remark, text: shorten(remark.text, MAX_REMARK_LENGTH) }))
    .sort((a, b) => a.at - b.at);
}

function pullEvents(last: KnownPull | undefined, read: Pull, now: KnownPull, given: Circumstances): ForgeEvent[] {
  const before = ifSame(last, read);
  const { label: pull, base, state, endedAt, remarks = [] } = read;
  const seen = new Set(before?.seenIds);
  const saysSomething = ({ text, verdict }: Remark): boolean => !!text.trim() || (!!verdict && verdict !== 'dismissed');
  const news = remarks.filter((remark) => !seen.has(remark.id) && remark.at >= given.since && saysSomething(remark));
  const byAuthor = grouped(inOrder(news.filter(isShown)), ({ author }) => author);
  const events = [...byAuthor.values()].map(
    (some): ForgeEvent => ({ type: 'remarks', pull, remarks: some, isMerged: state === 'merged' }),
  );
  const hidden = news.filter((remark) => !isShown(remark)).length;
  if (hidden > 0) events.push({ type: 'hidden remarks', pull, count: hidden });
  if (given.isHistory) return events;
  if (hasConflict(now) && !hasConflict(before)) events.push({ type: 'conflict', pull, base });
  if (state !== 'open' && state !== before?.state) events.push({ type: state, pull, base, at: endedAt });
  return events;
}

/** What is known of a branch just after a push, which the forge has yet to be asked about. */
export function afterPush(known: KnownBranch, commit: string): KnownBranch {
  return known.commit === commit ? known : { ...known, commit, checks: [], isSteady: false, hasToldPass: false };
}

export function stillHolds(event: ForgeEvent, known: KnownBranch): boolean {
  const isPresent = 'commit' in event && event.commit === known.commit && !isOver(known);
  switch (event.type) {
    case 'failed':
      return isPresent && failed(known.checks).some(({ run }) => event.checks.some((check) => check.run === run));
    case 'passed':
      return isPresent && stateOfChecks(known.checks) !== 'failed';
    case 'conflict':
      return hasConflict(known.pull);
    case 'closed':
      return known.pull?.state !== 'open';
    default:
      return true;
  }
}

/** Whether the next reading has a question to settle, apart from checks that run. */
export function awaitsAnswer({ checks, isSteady, hasToldPass, pull }: KnownBranch): boolean {
  if (!isSteady && !hasToldPass && stateOfChecks(checks) === 'passed') return true;
  return pull?.remarksAre === 'behind' || (pull?.state === 'open' && pull.conflictReadings === 1);
}

export const haveChecksChanged = (before: KnownBranch | undefined, now: KnownBranch): boolean =>
  before?.commit !== now.commit || signatureOf(before.checks) !== signatureOf(now.checks);
