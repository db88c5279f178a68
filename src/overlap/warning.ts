import { relative } from 'node:path';
import { linePrefix } from '../../operators/lines.js';
import { oneLine, shorten } from '../../operators/text.js';
import { grouped, someOf } from '../../streams/format.js';
import { findAgent } from '../agents/agents.js';
import type { Session } from '../clients/session.js';
import { knowsOfConflict } from '../lines/conflicts.js';
import { addEntry } from '../lines/journal.js';
import { agentsBehind } from '../ownership/versions.js';
import type { Store } from '../store/store.js';
import { type MissingChange, missingChange } from './missing-change.js';
import { type PeerChange, peerChangesOf } from './peer-changes.js';
import { markTold, type Occasion, type Subject, takeBack, toldTo, warningsSince } from './told.js';

export type WorktreeFile = Pick<Subject, 'worktree' | 'file'>;

/** One party's change to one file. Nothing is `missing` where the agent knows of a conflict there. */
export interface Finding extends Subject {
  readonly who: string;
  readonly missing?: MissingChange;
}

export interface Warning {
  readonly text: string;
  /** Call this if the warning could not be written. */
  release(): void;
}

const MAX_A_TURN = 3;
const MAX_NAMED = 6;
const MAX_LENGTH = 600;
const TIME_FOR_LINES = 400;

/** What the agent has yet to hear of these files. It runs git, so call it outside the write lock. */
export async function findPeerChanges(
  store: Store,
  { agentId, resetAt }: Session,
  occasion: Occasion,
  filesOf: () => readonly WorktreeFile[],
): Promise<Finding[]> {
  const files = new Map(filesOf().map((one) => [`${one.worktree}/${one.file}`, one]));
  const all = peerChangesOf(
    store,
    agentId,
    [...files.values()].map(({ file }) => file),
  );
  if (!all || (occasion === 'edit' && !all.guard)) return [];
  const isTold = toldTo(store, agentId);
  const deadline = store.host.now() + TIME_FOR_LINES;
  const findings: Finding[] = [];
  for (const { worktree, file } of files.values()) {
    const folder = worktree === all.worktree ? '' : `${relative(all.worktree, worktree)}/`;
    const index = all.worktrees?.indexOf(worktree) ?? -1;
    for (const change of all.peerChanges) {
      const subject = { worktree, file, party: change.party };
      if (!change.worktrees.includes(index) || !change.files.includes(file) || isTold(occasion, subject)) continue;
      const who = whoChanged(store, change, file) + whereChanged(all.worktree, change);
      if (knowsOfConflict(store, agentId, folder + file, resetAt)) {
        findings.push({ ...subject, who });
        continue;
      }
      const missing = await missingChange(store.host, worktree, file, change.reason, deadline);
      if (missing) findings.push({ ...subject, who, missing: { ...missing, place: folder + missing.place } });
    }
  }
  return findings;
}

/** Of several agents in a worktree, those whose change it is, or else all. */
function whoChanged(store: Store, { names, reason: { now } }: PeerChange, file: string): string {
  const editors =
    names.length > 1 && 'worktree' in now
      ? agentsBehind(store, now.worktree, file).map((id) => findAgent(store, id)?.name)
      : [];
  const known = names.filter((name) => editors.includes(name));
  return someOf(known.length > 0 ? known : names);
}

function whereChanged(ownWorktree: string, { branch, reason: { now } }: PeerChange): string {
  if (!('worktree' in now)) return '';
  return ` (worktree ${relative(ownWorktree, now.worktree)}${branch ? `, branch ${branch}` : ''})`;
}

/** One line for them all, which from now on counts as told. Call under the write lock: hooks may run side by side. */
export function claimWarning(
  store: Store,
  session: Session,
  occasion: Occasion,
  findings: readonly Finding[],
): Warning | undefined {
  if (findings.length === 0) return undefined;
  const { agentId } = session;
  const isTold = toldTo(store, agentId);
  const earlier = warningsSince(store, agentId, session.turnAt ?? 0);
  const news = findings.filter((finding) => finding.missing && !isTold(occasion, finding));
  const named = occasion === 'read' && earlier.length >= MAX_A_TURN ? [] : news.slice(0, MAX_NAMED);
  const at = Math.max(store.host.now(), ...earlier.map((time) => time + 1));
  const known = findings.filter(({ missing }) => !missing);
  markTold(store, agentId, 'edit', known);
  // An edit of many files must go through the second time, even if the line could not name them all.
  if (occasion === 'edit') markTold(store, agentId, occasion, news);
  else markTold(store, agentId, occasion, named, at);
  if (!named[0]) return undefined;
  const text = `${occasion === 'edit' ? 'edit refused once' : 'before you edit'}: ${sentence(named, news.length)}`;
  addEntry(store, { agentId, worktree: named[0].worktree }, 'overlap', { magnitude: 3, text }, 'printed');
  return {
    text: linePrefix('overlap', 'medium') + text + (occasion === 'edit' ? '. Repeat the edit to go ahead.' : ''),
    release: () => takeBack(store, agentId, at),
  };
}

export function together(...all: readonly (Warning | undefined)[]): Warning | undefined {
  const warnings = all.filter((one) => one !== undefined);
  if (warnings.length === 0) return undefined;
  return {
    text: warnings.map(({ text }) => text).join('\n'),
    release() {
      for (const warning of warnings) warning.release();
    },
  };
}

function sentence(named: readonly Finding[], count: number): string {
  const groups = grouped(named, ({ who, missing }) => `${who} ${missing?.verb}`);
  const clauses = [...groups].map(([start, all]) => `${start} ${all.map((one) => one.missing?.place).join(' and ')}`);
  const more = count > named.length ? ` (and ${count - named.length} more)` : '';
  return `${shorten(oneLine(clauses.join('; ')), MAX_LENGTH)}${more}, which your copy does not have yet`;
}
