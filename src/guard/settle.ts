// Finds out what the commands that were let through have really destroyed, and tells the owners.
import { join } from 'node:path';
import { recordActivity } from '../agents/activity.js';
import { findAgent, nameFrom } from '../agents/agents.js';
import { ABSENT, stampOfFile, stateOfFile } from '../git/contents.js';
import { type Ask, git, YES_OR_NO } from '../git/git.js';
import { stashesOf } from '../git/stashes.js';
import { addEntry } from '../lines/journal.js';
import { queueNotices } from '../lines/notices.js';
import { attribute } from '../ownership/attribution.js';
import { callsSince } from '../ownership/calls.js';
import { lookAt, within } from '../ownership/look.js';
import { markLeft, presentVersionsOf, setAuthor } from '../ownership/versions.js';
import { copyPath, readCopy, removeFolder, writeManifest } from '../rescue/copies.js';
import { keepFiles } from '../rescue/keep.js';
import type { Store } from '../store/store.js';
import { CLOCK_SLACK, removeFile, statOf } from '../system/files.js';
import { locate } from '../system/place.js';
import { doubtText, filesLostBy, lossText } from './loss-text.js';
import {
  isCopyInUse,
  type Loss,
  type LossThreat,
  removeLoss,
  unsettledLosses,
  updateLoss,
  withStates,
} from './losses.js';
import { markToldOf } from './seen-files.js';
import { type FileThreat, victimsOf } from './threat.js';

/** A hook of an agent. */
interface Occasion {
  readonly agentId: number;
  /** The keys of the commands that it reports as ended. */
  readonly ended: readonly string[];
  /** The agent's turn is over, so none of its commands will report. */
  readonly isTurnOver: boolean;
}

const GUARD = 'guard';

const TIME_TO_SETTLE = 900;
const MAGNITUDE = 5;

/**
 * The owner's own hook may come first, as when `git stash && npm test` still runs. Returns what the user should be told
 * of work that was no agent's.
 */
export async function settleLosses(
  store: Store,
  { agentId, ended, isTurnOver }: Occasion,
): Promise<string | undefined> {
  const isOwn = (loss: Loss): boolean => loss.agentId === agentId;
  const due = unsettledLosses(store).filter((loss) =>
    isOwn(loss) ? isTurnOver || ended.includes(loss.key) : victimsOf(loss.threat, loss.agentId).includes(agentId),
  );
  if (due.length === 0) return undefined;
  return within(store.host, TIME_TO_SETTLE, async (ask) => {
    const forUser: string[] = [];
    for (const loss of due) {
      const hasEnded = isOwn(loss) && ended.includes(loss.key);
      const done = await whatHappened(store, loss, hasEnded, ask);
      if (done) forUser.push(...settle(store, loss, done));
      else if (isOwn(loss)) removeLoss(store, loss);
      // A change that no call accounts for may be the command's own, and must not replace the copy.
      else await renewCopy(store, loss, ask, (file) => authorOfChange(store, loss, file) !== undefined);
      // A command that never reported may be running in the background still.
      if (hasEnded && loss.copy && !isCopyInUse(store, loss.copy)) removeFolder(copyPath(store.host, loss.copy));
    }
    return forUser.length > 0 ? `attend: ${forUser.join('; ')}` : undefined;
  });
}

/** The part of the threat that has come true, if any has. */
async function whatHappened(store: Store, loss: Loss, hasEnded: boolean, ask: Ask): Promise<LossThreat | undefined> {
  const { host } = store;
  const { threat, worktree } = loss;
  const place = statOf(join(worktree, '.git')) && locate(worktree);
  if (threat.kind === 'delete branch') {
    const { code } = await ask(
      git(host, worktree, ['rev-parse', '-q', '--verify', `refs/heads/${threat.name}`], YES_OR_NO),
    );
    return code === 0 ? undefined : threat;
  }
  if ('commit' in threat) {
    const stashes = place ? await stashesOf(host, place, ask) : [];
    if (stashes.some(({ commit }) => commit === threat.commit)) return undefined;
    if (place) await lookAt(store, worktree, ask);
    // A stash that is popped where it was made gives the work back.
    const isBack =
      threat.kind === 'pop' && threat.files.every(({ file }) => presentVersionsOf(store, worktree, file).length > 0);
    return isBack ? undefined : threat;
  }

  const files = threat.files.filter(({ file }) => isTaken(store, loss, file, hasEnded));
  if (files.length === 0) return undefined;
  if (threat.kind !== 'stash') store.write(() => endOwnership(store, loss, files));
  if (place) await lookAt(store, worktree, ask);
  if (threat.kind !== 'stash') return { ...threat, files };
  const stashes = place ? await stashesOf(host, place, ask) : [];
  const number = stashes.findLastIndex(({ madeAt }) => madeAt >= loss.at - CLOCK_SLACK);
  // With no new stash, the same command has popped it again, or else has dropped it.
  const stillGone = files.filter(({ file }) => presentVersionsOf(store, worktree, file).length === 0);
  if (number >= 0) return { ...threat, files, stashedAs: `stash@{${number}}` };
  return stillGone.length > 0 ? { ...threat, kind: 'discard', files: stillGone } : undefined;
}

/** While the command waits for the user's approval, others may go on changing the file. */
function isTaken(store: Store, loss: Loss, file: string, hasEnded: boolean): boolean {
  const { agentId, worktree, threat } = loss;
  const [stampBefore, contentBefore] = threat.before?.[file] ?? [];
  if (stampOfFile(join(worktree, file)) === stampBefore) return false;
  const { content } = stateOfFile(join(worktree, file));
  if (content === contentBefore) return false;
  const author = authorOfChange(store, loss, file);
  const base = 'files' in threat ? threat.files.find((one) => one.file === file)?.base : undefined;
  return author === undefined ? hasEnded || content === ABSENT || content === base : author === agentId || hasEnded;
}

/** The agent whose call has changed the file since the command was let through. */
function authorOfChange(store: Store, { worktree, at }: Loss, file: string): number | undefined {
  const { content, changedAt } = stateOfFile(join(worktree, file));
  const change = { file, changedAt, presentAt: content === ABSENT ? at : undefined, mayBeOutput: false };
  return attribute(change, callsSince(store, worktree, at))?.call.agentId;
}

/** Whatever the file holds after it was overwritten is the work of whoever did that. */
function endOwnership(store: Store, { agentId, worktree, at }: Loss, files: FileThreat['files']): void {
  for (const { file } of files.filter(({ sparesStaged }) => !sparesStaged)) {
    const versions = presentVersionsOf(store, worktree, file);
    markLeft(
      store,
      versions.filter(({ seenAt }) => seenAt <= at),
      null,
    );
    for (const moved of versions.filter(({ seenAt, basis }) => seenAt > at && basis === 'moved'))
      setAuthor(store, moved, agentId, 'moved');
  }
}

/** The owner may have gone on working since the copy was made, while the command waits for an approval. */
export async function renewCopy(
  store: Store,
  loss: Loss,
  ask: Ask,
  mayRenew: (file: string) => boolean,
): Promise<void> {
  const { host } = store;
  const { threat, worktree } = loss;
  const copy = loss.copy && readCopy(host, loss.copy);
  const isOutdated = (file: string): boolean =>
    !!threat.before?.[file] && threat.before[file][0] !== stampOfFile(join(worktree, file));
  const outdated = copy ? copy.files.filter(({ file, isStaged }) => !isStaged && isOutdated(file)) : [];
  if (!copy || outdated.length === 0 || !outdated.every(({ file }) => mayRenew(file))) return;
  const folder = copyPath(host, copy.id);
  const renewed = withStates(threat);
  const { files } = await keepFiles(
    { host, ask, worktree, folder, deadline: host.monotonic() + TIME_TO_SETTLE / 2 },
    outdated,
  );
  const replaced = outdated.filter((old) => files.some(({ file }) => file === old.file));
  writeManifest(folder, { ...copy, files: [...copy.files.filter((one) => !replaced.includes(one)), ...files] });
  for (const { bytes } of replaced) if (bytes) removeFile(join(folder, bytes));
  updateLoss(store, loss, renewed, { isSettled: false });
}

/** Returns the lines for the user. */
function settle(store: Store, loss: Loss, threat: LossThreat): string[] {
  const { host } = store;
  const { worktree } = loss;
  const copy = loss.copy ? readCopy(host, loss.copy) : undefined;
  if (copy) {
    const files = copy.files.map((one) => ({ ...one, after: stateOfFile(join(worktree, one.file)).content }));
    writeManifest(copyPath(host, copy.id), { ...copy, files });
  }
  const actor = findAgent(store, loss.agentId);
  const victims = victimsOf(threat, loss.agentId);
  return store.write(() => {
    if (!actor || !updateLoss(store, loss, { ...threat, before: undefined }, { isSettled: true })) return [];
    const lines = victims.flatMap((owner) => {
      const agent = findAgent(store, owner);
      const text = lossText({
        actor: nameFrom(store, actor, agent?.project ?? actor.project),
        owner,
        whose: 'your',
        threat,
        copy,
      });
      if (agent)
        tell(store, { agentId: agent.id, worktree }, text, 'commit' in threat ? [] : filesLostBy(threat, owner));
      return owner === null ? text : [];
    });
    return [...lines, ...doubtText(actor.name, threat, copy)];
  });
}

/** The lines about a changed file and about undone edits would only say the same again. */
function tell(
  store: Store,
  owner: { agentId: number; worktree: string },
  text: string,
  files: readonly string[],
): void {
  const line = { magnitude: MAGNITUDE, text };
  const id = addEntry(store, owner, GUARD, line, 'queued');
  queueNotices(store, owner.agentId, { sensor: GUARD, magnitude: MAGNITUDE, observations: [{ ...line, id }] }, false, {
    first: true,
  });
  const now = store.host.now();
  for (const file of files)
    recordActivity(store, { ...owner, kind: 'loss', subject: file, since: now, at: now, code: null });
  markToldOf(store, owner, files);
}
