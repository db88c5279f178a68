// Tells an agent of the files that have changed since it had them before it, and refuses one edit of such a file.
import { join, relative } from 'node:path';
import { oneLine } from '../../operators/text.js';
import { SECOND } from '../../streams/sensor.js';
import { changedLines, type StaleFile, staleFacts, staleText } from '../../streams/sensors/stale-files.js';
import { agentById, findAgent, nameFrom } from '../agents/agents.js';
import type { Session } from '../clients/session.js';
import { ABSENT, datedStampOf, type FileState, FOLDER, stampOfFile, stateOfFile } from '../git/contents.js';
import { fieldsOf, git, pauses } from '../git/git.js';
import { addEntry } from '../lines/journal.js';
import { queueNotices } from '../lines/notices.js';
import type { WorktreeFile } from '../overlap/warning.js';
import { callsSince } from '../ownership/calls.js';
import { within } from '../ownership/look.js';
import { callBehind } from '../ownership/new-versions.js';
import { presentVersionsOf, type Version } from '../ownership/versions.js';
import type { Store } from '../store/store.js';
import { CLOCK_SLACK, statOf } from '../system/files.js';
import { REFUSED_ONCE } from './refusal.js';
import {
  followedFiles,
  markStale,
  marksOf,
  noteReread,
  putSeenFile,
  type SeenFile,
  seenFile,
  seenLines,
} from './seen-files.js';

type Finding = { readonly seen: SeenFile; readonly state: FileState; readonly stale?: StaleFile };

const MAGNITUDE = 3;
const TIME_FOR_IGNORES = SECOND / 2;

export function noteSeen(store: Store, agentId: number, use: SeenFile['use'], files: readonly WorktreeFile[]): void {
  for (const { worktree, file } of files) {
    if (use === 'read' && noteReread(store, { agentId, worktree, file }, datedStampOf(join(worktree, file)))) continue;
    const before = use === 'edited' && seenFile(store, { agentId, worktree, file });
    const state = stateOfFile(join(worktree, file));
    // An edit does not show the agent the rest of the file.
    const isStill = before && !before.stale && changeUnder(store, before, state);
    if (state.content !== FOLDER && !isStill)
      putSeenFile(store, { agentId, worktree, file, use, at: store.host.now() }, state);
  }
}

/** Somebody else's change since the agent saw the file, on top of which a later one has come. */
function changeUnder(store: Store, seen: SeenFile, { stamp: present }: FileState): Version | undefined {
  const { agentId, worktree, file, at } = seen;
  return presentVersionsOf(store, worktree, file)
    .filter(
      ({ stamp, changedAt, seenAt }) =>
        stamp !== seen.stamp && stamp !== present && seenAt >= at && changedAt > at - CLOCK_SLACK,
    )
    .findLast(({ author, basis }) => author !== agentId && basis !== 'moved' && basis !== 'returned');
}

const withoutMode = (content: string): string => content.replace(/^\d+ /, '');

/** Nothing is `stale` if the file is the same again, or the agent's own calls account for its change. */
function findingOf(store: Store, seen: SeenFile): Finding {
  const { agentId, worktree, file, use, at } = seen;
  const state = stateOfFile(join(worktree, file));
  if (withoutMode(state.content) === withoutMode(seen.content)) return { seen, state };

  const last = presentVersionsOf(store, worktree, file).findLast(({ stamp }) => stamp !== state.stamp);
  const calls = callsSince(store, worktree, Math.min(at, state.changedAt));
  const { attribution } = callBehind({ ...state, worktree, file, lookedAt: at }, last, calls);
  const earlier = changeUnder(store, seen, state);
  const isOwn = attribution?.call.agentId === agentId;
  if (isOwn && !earlier && attribution.basis !== 'doubt') return { seen, state };

  const agent = agentById(store, agentId);
  const peer = findAgent(store, isOwn ? (earlier?.author ?? null) : (attribution?.call.agentId ?? null));
  const linesBefore = seenLines(store, seen);
  const linesNow = marksOf(state);
  const stale = {
    file: relative(agent.worktree ?? worktree, join(worktree, file)),
    lines: linesBefore && linesNow && changedLines(linesBefore, linesNow),
    isRemoved: state.content === ABSENT,
    peer: peer && nameFrom(store, peer, agent.project),
    isInDoubt: (isOwn && earlier ? earlier : attribution)?.basis === 'doubt',
    use,
    usedAt: at,
  };
  return { seen, state, stale };
}

/** Logs and what builds write change all day. Of ignored files, only those that the agent has edited concern it. */
async function withoutOutputs(store: Store, findings: readonly Finding[]): Promise<Finding[]> {
  const onlyRead = findings.filter(({ seen }) => seen.use === 'read');
  const ignored = new Set(onlyRead.filter(({ seen }) => /\.(log|out|pid)$/.test(seen.file)));
  for (const worktree of new Set(onlyRead.map(({ seen }) => seen.worktree))) {
    const there = onlyRead.filter(({ seen }) => seen.worktree === worktree);
    const input = there.map(({ seen }) => `./${seen.file}\0`).join('');
    const check = git(store.host, worktree, ['check-ignore', '-z', '--stdin'], { input, accept: () => true });
    const output =
      statOf(join(worktree, '.git')) &&
      (await within(store.host, TIME_FOR_IGNORES, (ask) => ask(check)).catch(() => undefined));
    const paths = output ? fieldsOf(output) : [];
    for (const finding of there) if (paths.includes(`./${finding.seen.file}`)) ignored.add(finding);
  }
  return findings.filter((finding) => !ignored.has(finding));
}

/**
 * Leaves a line for this very hook. It comes once for each time that the agent has read or edited the file.
 * `isWanted` reads the config, so it is asked only when there is something to say.
 */
export async function tellStaleFiles(store: Store, session: Session, isWanted: () => Promise<boolean>): Promise<void> {
  const { agentId } = session;
  const pause = pauses(store.host);
  const findings: Finding[] = [];
  for (const seen of followedFiles(store, session)) {
    if (stampOfFile(join(seen.worktree, seen.file)) === seen.stamp) continue;
    findings.push(findingOf(store, seen));
    await pause();
  }
  if (findings.length === 0) return;
  // Whoever has removed a whole worktree has not edited each of its files.
  const stale = findings.filter(({ seen, stale }) => stale && statOf(seen.worktree));
  const news = stale.length > 0 ? await withoutOutputs(store, stale) : [];
  const tells = news.length > 0 && (await isWanted());

  store.write(() => {
    // Hooks may run side by side.
    const isUntouched = ({ seen }: Finding): boolean => JSON.stringify(seenFile(store, seen)) === JSON.stringify(seen);
    const open = findings.filter(isUntouched);
    for (const finding of open) {
      if (finding.stale) markStale(store, finding.seen, news.includes(finding) ? finding.stale : {});
      else putSeenFile(store, finding.seen, finding.state);
    }
    const told = tells ? news.filter((finding) => open.includes(finding)) : [];
    for (const fact of staleFacts(told.flatMap(({ stale }) => stale ?? []))) {
      const line = { magnitude: MAGNITUDE, text: staleText(fact, store.host.now()), fact };
      const id = addEntry(store, { agentId, worktree: told[0]?.seen.worktree ?? '' }, 'overlap', line, 'queued');
      const lines = { sensor: 'overlap', magnitude: MAGNITUDE, observations: [{ ...line, id }] };
      queueNotices(store, agentId, lines, false, { outdatedBy: ['reset'] });
    }
  });
}

/** The refusal of an edit of files that have changed, and that the agent has not read again. It comes once. */
export async function refuseStaleEdit(
  store: Store,
  session: Session,
  files: readonly WorktreeFile[],
  isWanted: () => Promise<boolean>,
) {
  const { agentId, resetAt } = session;
  const findings = files.flatMap((one): Finding[] => {
    const seen = seenFile(store, { ...one, agentId });
    const stamp = stampOfFile(join(one.worktree, one.file));
    if (!seen || seen.at < resetAt || stamp === seen.stamp || stamp === ABSENT || (seen.stale && !seen.stale.file))
      return [];
    const finding = findingOf(store, seen);
    return finding.stale ? [finding] : [];
  });
  if (findings.length === 0 || !(await isWanted())) return undefined;
  store.write(() => {
    for (const { seen } of findings) markStale(store, seen, {});
  });
  const facts = staleFacts(findings.flatMap(({ stale }) => stale ?? []));
  const texts = facts.map(
    (fact) =>
      staleText(fact, store.host.now()) +
      (fact.files[0].peer && !fact.files[0].isInDoubt ? '. Read it again, and keep that change' : ''),
  );
  return `${REFUSED_ONCE}${oneLine(texts.join('. '))}.`;
}
