import { type Disclosure, type Fate, type Priority, priorityOf, weigh } from '../../operators/observation.js';
import { oneLine } from '../../operators/text.js';
import { MINUTE } from '../../streams/sensor.js';
import { type Claimed, holderStamp, isClaimable } from '../mail/claims.js';
import { setFate } from '../store/journal.js';
import type { Store } from '../store/store.js';

/** A line that has left the pipeline, and waits for a hook. */
export interface Notice {
  readonly id: number;
  readonly sensor: string;
  readonly priority: Priority;
  readonly text: string;
}

interface NoticeClaim {
  readonly notices: readonly Notice[];
  confirm(): void;
  release(): void;
}

const NOTICE = 'SELECT id, sensor, priority, text, holder, claimed_at AS claimedAt FROM notices';
const LOUD = "agent_id = ?1 AND priority IN ('high', 'medium')";
const QUIET = "agent_id = ?1 AND priority = 'quiet'";
const LISTED = 'id IN (SELECT value FROM json_each(?1))';
// A session that sat idle all night should not pay for every event of that night.
const MAX_LOUD = 50;
const QUIET_SHOWN = 5;
const QUIET_FRESH_FOR = 30 * MINUTE;
const UNDONE_BY_RESET = ['context', 'disclosure'];

/** Without the lines about a context that was compacted or cleared while the pipeline held them. */
export function stillTrue(store: Store, agentId: number, disclosure: Disclosure): Disclosure[] {
  if (!UNDONE_BY_RESET.includes(disclosure.sensor)) return [disclosure];
  const sql = 'SELECT 1 FROM journal, sessions WHERE id = ? AND sessions.agent_id = ? AND at < reset_at';
  const stale = disclosure.observations.filter(({ id = 0 }) => store.get(sql, id, agentId));
  const observations = disclosure.observations.filter((observation) => !stale.includes(observation));
  setFate(store, stale, 'quiet', 'it was reset');
  const magnitude = Math.min(disclosure.magnitude, weigh(observations));
  return observations.length > 0 ? [{ ...disclosure, magnitude, observations }] : [];
}

export function queueNotices(store: Store, agentId: number, disclosure: Disclosure, wakes: boolean): void {
  const { sensor, observations } = disclosure;
  const priority = priorityOf(disclosure.magnitude);
  store.write(() => {
    for (const { magnitude, text, count = 1, id = null } of observations) {
      const same = [agentId, priority, sensor, oneLine(text)];
      const repeated = 'agent_id = ? AND priority = ? AND sensor = ? AND text = ? AND holder IS NULL AND count = 1';
      if (count === 1) settle(store, 'counted', 'said again', repeated, ...same);
      store.run(
        'INSERT INTO notices (agent_id, priority, sensor, text, at, magnitude, count, wakes, entry_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)',
        ...[...same, Date.now(), magnitude, count, wakes ? 1 : 0, id],
      );
    }
    setFate(store, observations, 'queued', 'for the next hook');
    store.run(
      `UPDATE notices SET priority = 'quiet', wakes = 0 WHERE id IN
       (SELECT id FROM notices WHERE ${LOUD} ORDER BY priority = 'high' DESC, id DESC LIMIT -1 OFFSET ${MAX_LOUD})`,
      agentId,
    );
  });
}

export function hasWakingNotice(store: Store, agentId: number): boolean {
  return store.all<Claimed>(`${NOTICE} WHERE ${LOUD} AND wakes`, agentId).some(isClaimable);
}

/** The high ones are taken first, and all are returned in the order that they came. */
export function claimLoud(store: Store, agentId: number, fits: (notice: Notice) => boolean): NoticeClaim {
  const free = (): Notice[] =>
    store
      .all<Notice & Claimed>(`${NOTICE} WHERE ${LOUD} ORDER BY priority = 'high' DESC, id`, agentId)
      .filter(isClaimable);
  if (free().length === 0) return { notices: [], confirm() {}, release() {} };
  return store.write(() => {
    const notices = free()
      .filter(fits)
      .sort((a, b) => a.id - b.id);
    const ids = idsOf(notices);
    store.run(`UPDATE notices SET holder = ?2, claimed_at = ?3 WHERE ${LISTED}`, ids, holderStamp(), Date.now());
    return {
      notices,
      confirm: () => settle(store, 'printed', '', LISTED, ids),
      release: () => void store.run(`UPDATE notices SET holder = NULL WHERE ${LISTED}`, ids),
    };
  });
}

export function countLoud(store: Store, agentId: number): number {
  return store.count(`SELECT count(*) FROM notices WHERE ${LOUD} AND holder IS NULL`, agentId);
}

export interface QuietNotices {
  /** The strongest of the recent ones. */
  readonly notices: readonly Notice[];
  readonly rest: readonly { readonly sensor: string; readonly count: number }[];
  confirm(): void;
}

/** They go out with prompts alone, which come one at a time, so they need no claim. */
export function quietNotices(store: Store, agentId: number, fits: (notice: Notice) => boolean): QuietNotices {
  return store.read(() => {
    const last = store.count(`SELECT max(id) FROM notices WHERE ${QUIET}`, agentId);
    const notices = store
      .all<Notice>(
        `${NOTICE} WHERE ${QUIET} AND at > ?2 ORDER BY magnitude DESC, id DESC LIMIT ${QUIET_SHOWN}`,
        ...[agentId, Date.now() - QUIET_FRESH_FOR],
      )
      .filter(fits)
      .sort((a, b) => a.id - b.id);
    const rest = store.all<{ sensor: string; count: number }>(
      `SELECT sensor, sum(count) AS count FROM notices WHERE NOT ${LISTED} AND agent_id = ?2 AND priority = 'quiet' GROUP BY sensor`,
      ...[idsOf(notices), agentId],
    );
    function confirm(): void {
      if (last === 0) return;
      settle(store, 'printed', 'quiet, with a prompt', LISTED, idsOf(notices));
      settle(store, 'counted', 'in an also line', `${QUIET} AND id <= ?2`, agentId, last);
    }
    return { notices, rest, confirm };
  });
}

/** For lines that are no longer true. */
export function withdrawNotices(store: Store, agentId: number, sensor: string, reason: string): void {
  settle(store, 'quiet', reason, 'agent_id = ?1 AND sensor = ?2', agentId, sensor);
}

const idsOf = (notices: readonly Notice[]): string => JSON.stringify(notices.map(({ id }) => id));

function settle(store: Store, fate: Fate, reason: string, condition: string, ...values: (string | number)[]): void {
  store.write(() => {
    const sql = `DELETE FROM notices WHERE ${condition} RETURNING entry_id AS id`;
    setFate(store, store.all<{ id: number }>(sql, ...values), fate, reason);
  });
}
