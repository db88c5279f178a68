// Reads some branches from one forge, and stores what is new.
import { EmptyError } from 'rxjs';
import { SECOND } from '../../streams/sensor.js';
import { compare, haveChecksChanged } from '../../streams/sensors/forge-events.js';
import { failingPart } from '../../streams/sensors/forge-log.js';
import type { BranchReading, Check, Remark } from '../../streams/sensors/forge-model.js';
import { ring } from '../store/bells.js';
import type { Store } from '../store/store.js';
import { type Adapter, type BranchQuery, oneByOne } from './adapters/adapter.js';
import { gitea } from './adapters/gitea.js';
import { github } from './adapters/github.js';
import { gitlab } from './adapters/gitlab.js';
import type { Api } from './api.js';
import { branchesWhere, type StoredBranch, saveKnown } from './branches.js';
import type { Forge, Repository } from './forges.js';
import { addNews, dropOutdatedNews } from './news.js';

export const ADAPTERS: Readonly<Record<Forge['kind'], Adapter>> = { github, gitlab, gitea };

export interface Wanted {
  readonly stored: StoredBranch;
  readonly repository: Repository;
  readonly isActive: boolean;
}

interface ReadingOptions {
  readonly remotes: readonly Repository[];
  readonly bots: readonly string[];
  /** Somebody has asked to see the branch, so its remarks and all its logs are read. */
  readonly inFull?: boolean;
}

const LOGS_FOR_A_LINE = 3;
const LOGS_IN_FULL = 10;
// A forge may show the commit before for a moment after a push.
const FORGE_LAG = 30 * SECOND;
// `attend pr` may read twice within a second, which gives a slow check no time to appear.
const STEADY_AFTER = 10 * SECOND;

export async function takeReading(
  store: Store,
  api: Api,
  wanted: readonly Wanted[],
  options: ReadingOptions,
): Promise<void> {
  const adapter = ADAPTERS[api.forge.kind];
  const begunAt = store.host.now();
  const readings = await adapter.read(
    api,
    wanted.map((one) => queryOf(one, options)),
  );
  for (const [i, { stored }] of wanted.entries()) {
    const reading = readings[i] as BranchReading;
    const forALine = isHistory(stored) ? 0 : LOGS_FOR_A_LINE;
    const maxLogs = options.inFull ? LOGS_IN_FULL : forALine;
    const checks = await withLogs(api, adapter, reading.checks, stored, maxLogs, options.inFull);
    const remarks = reading.pull?.remarks?.map((remark) => vetted(remark, options.bots));
    const pull = reading.pull && { ...reading.pull, remarks };
    if (store.write(() => keep(store, stored.id, { ...reading, checks, pull }, begunAt)))
      ring(store.host, 'forge', stored.project);
  }
}

const isHistory = ({ known, since, pushedAt }: StoredBranch): boolean =>
  !known && (pushedAt === null || since > pushedAt);

function queryOf({ stored, repository, isActive }: Wanted, { remotes, inFull = false }: ReadingOptions): BranchQuery {
  const { pull } = stored.known ?? {};
  const isUnsettled = !!pull && pull.remarksAre !== 'settled';
  const paths = [repository, ...remotes].filter(({ forge }) => forge === repository.forge).map(({ path }) => path);
  return {
    repository: repository.path,
    name: stored.name,
    remotes: [...new Set(paths)],
    // Once its last remarks have been read, one that is over makes way for the next.
    pull: pull?.state === 'open' || isUnsettled ? pull : undefined,
    wantsRemarks: isUnsettled || inFull,
    isActive: isActive || inFull,
    isFirst: !stored.known,
  };
}

/** The sensor fetches a log once, when its check has just failed. A log that cannot be had holds no line back. */
async function withLogs(
  api: Api,
  adapter: Adapter,
  checks: readonly Check[],
  stored: StoredBranch,
  most: number,
  inFull = false,
): Promise<Check[]> {
  function lacksLog({ state, run, job }: Check): boolean {
    const before = stored.known?.checks.find((other) => other.run === run && other.state === 'failed');
    return state === 'failed' && !!job && (inFull ? !before?.log?.length : !before);
  }
  const lacking = checks.filter(lacksLog).slice(0, most);
  return oneByOne(checks, async (check) => {
    const { job, ...kept } = check;
    if (!job || !lacking.includes(check)) return kept;
    const log = await adapter.log(api, job).catch((error) => {
      // That one means that the reading was stopped.
      if (!(error instanceof EmptyError)) return undefined;
      throw error;
    });
    return { ...kept, log: failingPart(log ?? '') };
  });
}

/** A stranger's words and name go no further than this. */
function vetted(remark: Remark, bots: readonly string[]): Remark {
  const { id, kind, at, author, standing } = remark;
  const names = [author, author.replace(/\[bot\]$/, '')].map((name) => name.toLowerCase());
  if (standing === 'user' || standing === 'writer') return remark;
  if (bots.some((bot) => names.includes(bot.toLowerCase()))) return { ...remark, standing: 'bot' };
  return { id, kind, at, author: '', standing: 'stranger', text: 'hidden' };
}

/** Returns whether anything has changed that somebody may wait for. */
function keep(store: Store, id: number, reading: BranchReading, begunAt: number): boolean {
  const [stored] = branchesWhere(store, 'id', id);
  if (!stored || (stored.readAt ?? 0) > begunAt) return false;
  const { name, pushedCommit, pushedAt, since } = stored;
  const isPushed = reading.commit === pushedCommit;
  if (pushedCommit && !isPushed && reading.pull?.state !== 'merged' && Math.abs(begunAt - (pushedAt ?? 0)) < FORGE_LAG)
    return false;

  const before = stored.known ?? undefined;
  const isUnrecordedPush = pushedAt !== null && pushedCommit === null;
  const isOthers = name === reading.trunk.name && !isPushed && !isUnrecordedPush;
  const isTooSoon = Math.abs(begunAt - stored.changedAt) < STEADY_AFTER;
  const { known, events } = compare(before, reading, { since, isOthers, isTooSoon, isHistory: isHistory(stored) });
  const hasChanged = haveChecksChanged(before, known);
  saveKnown(store, id, known, { readAt: begunAt, changedAt: hasChanged ? store.host.now() : stored.changedAt });
  const hasDropped = dropOutdatedNews(store, id, known);
  addNews(store, id, events);
  return hasChanged || hasDropped || events.length > 0;
}
