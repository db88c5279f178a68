// The outbox has one queue for each machine. An entry leaves it only on that machine's own receipt.
import type { Store } from '../store/store.js';

/** The most entries in one packet. */
export const MAX_ENTRIES = 200;
// A larger entry goes alone, and even the largest fits a payload once it is gzipped.
const MAX_PACKET_BYTES = 256 * 1024;

type Entry = { readonly id: string; readonly kind: string };

/** `messageId` is for an entry whose sender is to be told if it never arrives. */
export function enqueue<T extends Entry>(store: Store, machine: string, entry: T, messageId?: number): void {
  const sql =
    'INSERT OR IGNORE INTO outbox (machine, entry_id, kind, message_id, entry, queued_at) VALUES (?, ?, ?, ?, ?, ?)';
  store.run(sql, machine, entry.id, entry.kind, messageId ?? null, JSON.stringify(entry), store.host.now());
}

/** Those for which mail waits, or a read receipt that is at least so old. */
export function machinesToPostTo(store: Store, age = 0): string[] {
  const sql = `SELECT name FROM machines WHERE NOT unlinked
    AND EXISTS (SELECT 1 FROM outbox INDEXED BY outbox_unposted WHERE machine = name AND posted_at IS NULL
    AND (kind != 'read' OR queued_at <= ?))`;
  return store.all<{ name: string }>(sql, store.host.now() - age).map(({ name }) => name);
}

/** From the oldest entry that the server does not have, with no gap. */
export function nextEntries(store: Store, machine: string): { after: string | null; entries: { id: string }[] } {
  return store.read(() => {
    const unposted = 'SELECT min(id) FROM outbox INDEXED BY outbox_unposted WHERE machine = ? AND posted_at IS NULL';
    const first = store.count(unposted, machine);
    const last = 'SELECT entry_id AS entryId FROM outbox WHERE machine = ? AND id < ? ORDER BY id DESC LIMIT 1';
    const before = store.get<{ entryId: string }>(last, machine, first);
    const fitting = `SELECT entry FROM outbox JOIN (
        SELECT id, sum(size) OVER (ORDER BY id) AS bytes FROM (
          SELECT id, octet_length(entry) AS size FROM outbox WHERE machine = ?1 AND id >= ?2 ORDER BY id LIMIT ?3)
      ) USING (id) WHERE id = ?2 OR bytes <= ?4 ORDER BY id`;
    const rows = store.all<{ entry: string }>(fitting, machine, first, MAX_ENTRIES, MAX_PACKET_BYTES);
    return { after: before?.entryId ?? null, entries: rows.map(({ entry }) => JSON.parse(entry)) };
  });
}

const THESE = 'machine = ?1 AND entry_id IN (SELECT value FROM json_each(?2))';

export function notePosted(store: Store, machine: string, ids: readonly string[]): void {
  store.run(`UPDATE outbox SET posted_at = ?3 WHERE ${THESE}`, machine, JSON.stringify(ids), store.host.now());
}

export function noteTaken(store: Store, machine: string, ids: readonly string[]): void {
  store.run(`DELETE FROM outbox WHERE ${THESE}`, machine, JSON.stringify(ids));
}

/** For one machine, or for all. */
export function postAgain(store: Store, machine: string | null): void {
  store.run('UPDATE outbox SET posted_at = NULL WHERE machine = ifnull(?, machine) AND posted_at IS NOT NULL', machine);
}

/** The oldest entry that waits for a receipt. */
export function oldestPosted(store: Store, machine: string): { id: number; postedAt: number } | undefined {
  const sql = 'SELECT id, posted_at AS postedAt FROM outbox WHERE machine = ? ORDER BY id LIMIT 1';
  const oldest = store.get<{ id: number; postedAt: number | null }>(sql, machine);
  return oldest?.postedAt ? { id: oldest.id, postedAt: oldest.postedAt } : undefined;
}

/** How many messages a machine has not confirmed, with the mail to its agents that the relay has yet to collect. */
export function waitingFor(store: Store, machine: string): number {
  const sql = `SELECT (SELECT count(*) FROM outbox WHERE machine = ?1 AND kind = 'mail') +
    (SELECT count(*) FROM deliveries INDEXED BY deliveries_by_message CROSS JOIN agents ON id = agent_id
     WHERE message_id > (SELECT position FROM relay) AND machine = ?1)`;
  return store.count(sql, machine);
}

/** The ids of the messages whose senders are to be told if they never reach the machine. */
export function returnableFrom(store: Store, machine: string): number[] {
  const sql = 'SELECT message_id AS id FROM outbox WHERE machine = ? AND message_id IS NOT NULL ORDER BY outbox.id';
  return store.all<{ id: number }>(sql, machine).map(({ id }) => id);
}
