import { oneLine, shorten } from '../../operators/text.js';
import { HOUR, MINUTE } from '../../streams/sensor.js';
import type { Store } from '../store/store.js';

/** These say why an agent's turn has ended, and hold until its next hook. */
export const STOP_KINDS = ['question', 'limit', 'error', 'conflict', 'finished'] as const;
/** These say what state a session is in, and the watcher withdraws them when it has passed. */
const STATE_KINDS = ['approval', 'stall', 'ci'] as const;

const listed = (kinds: readonly string[]): string => `(${kinds.map((kind) => `'${kind}'`).join()})`;

export const IS_OF_STATE = `kind IN ${listed(STATE_KINDS)}`;

/** One reason to notify the person. */
export interface Notification {
  readonly agentId: number;
  readonly kind: 'mail' | 'drop' | 'crash' | 'memory' | (typeof STOP_KINDS)[number] | (typeof STATE_KINDS)[number];
  /** Tells it from the agent's other notifications of its kind: a message's id, or when an approval or a stop began. */
  readonly episode: number;
  readonly text: string;
}

export interface NamedNotification extends Notification {
  readonly id: number;
  readonly name: string;
}

/** The person is told of each once by a program that the watcher runs, and once by a client's terminal. */
type Way = 'program' | 'terminal';

// A terminal is reached only by a hook, which may not come until the person is back and typing.
export const FRESH_FOR: Readonly<Record<Way, number>> = { program: HOUR, terminal: 2 * MINUTE };
const MAX_TEXT = 200;

const COLUMNS = 'notifications.id, notifications.agent_id AS agentId, kind, episode, text, name';
const ITS_SESSION = 'SELECT 1 FROM sessions WHERE agent_id = notifications.agent_id AND ended_at IS NULL';
const PROMPTED_SINCE = `SELECT 1 FROM sessions INDEXED BY sessions_open CROSS JOIN agents AS peer ON peer.id = agent_id
  WHERE ended_at IS NULL AND peer.project = agents.project AND turn_at > notifications.at`;
const STILL_TRUE = `CASE
  WHEN kind = 'mail' THEN EXISTS (SELECT 1 FROM deliveries WHERE message_id = episode AND read_at IS NULL AND NOT answered)
  WHEN kind = 'crash' THEN NOT EXISTS (${ITS_SESSION})
  WHEN kind = 'memory' THEN EXISTS (SELECT 1 FROM shortages WHERE shortages.id = episode)
  WHEN kind = 'finished' THEN NOT EXISTS (${PROMPTED_SINCE})
  WHEN kind IN ${listed(STOP_KINDS)} THEN EXISTS (${ITS_SESSION} AND ifnull(own_hook_at, 0) <= notifications.at)
  ELSE NOT passed AND EXISTS (${ITS_SESSION}) END`;

export function noteNotification(store: Store, notification: Notification, { passed = false } = {}): void {
  const { agentId, kind, episode } = notification;
  const text = shorten(oneLine(shorten(notification.text, 2 * MAX_TEXT)), MAX_TEXT);
  const sql =
    'INSERT OR IGNORE INTO notifications (agent_id, kind, episode, text, at, passed) VALUES (?, ?, ?, ?, ?, ?)';
  store.run(sql, agentId, kind, episode, text, store.host.now(), Number(passed));
}

/** Those that the person has not been told of in that way, oldest first. */
export function untoldNotifications(store: Store, way: Way): NamedNotification[] {
  return store.all(
    `SELECT ${COLUMNS} FROM notifications INDEXED BY notifications_by_age CROSS JOIN agents ON agents.id = agent_id
     WHERE at > ? AND ${way}_at IS NULL AND ${STILL_TRUE} ORDER BY at, notifications.id`,
    store.host.now() - FRESH_FOR[way],
  );
}

export function lastToldAt(store: Store, way: Way): number {
  return store.count(`SELECT max(${way}_at) FROM notifications WHERE at > ?`, store.host.now() - 2 * FRESH_FOR[way]);
}

/** Of several processes that ask, one gets each notification. */
export function claimNotifications(store: Store, way: Way): NamedNotification[] {
  return store.write(() => {
    const untold = untoldNotifications(store, way);
    for (const { id } of untold) store.run(`UPDATE notifications SET ${way}_at = ? WHERE id = ?`, store.host.now(), id);
    return untold;
  });
}

/** A notification that is about a session's state. */
export interface NotedState extends NamedNotification {
  readonly at: number;
  /** 1 if it is not to be told any more, and is kept so that it is not noted again. */
  readonly passed: number;
  readonly toldAt: number | null;
}

export function notedStates(store: Store): NotedState[] {
  return store.all(
    `SELECT ${COLUMNS}, at, passed, program_at AS toldAt FROM notifications INDEXED BY notifications_of_states
     CROSS JOIN agents ON agents.id = agent_id WHERE kind != 'mail' AND ${IS_OF_STATE}`,
  );
}

export function markPassed(store: Store, id: number): void {
  store.run('UPDATE notifications SET passed = 1 WHERE id = ?', id);
}

export function dropNotification(store: Store, id: number): void {
  store.run('DELETE FROM notifications WHERE id = ?', id);
}

export function dropNotifications(store: Store, agentId: number, kinds: readonly Notification['kind'][]): void {
  store.run(`DELETE FROM notifications WHERE agent_id = ? AND kind != 'mail' AND kind IN ${listed(kinds)}`, agentId);
}

type NotedStop = Pick<NotedState, 'kind' | 'episode' | 'at'> & { readonly wasTold: number };

/** What the person was last to be told of the end of an agent's turn. */
export function notedStop(store: Store, agentId: number): NotedStop | undefined {
  const sql = `SELECT kind, episode, at, ifnull(program_at, terminal_at) IS NOT NULL AS wasTold FROM notifications
    WHERE agent_id = ? AND kind != 'mail' AND kind IN ${listed(STOP_KINDS)}`;
  return store.get(sql, agentId);
}
