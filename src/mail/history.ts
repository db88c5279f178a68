import type { Message } from '../../streams/message.js';
import type { Store } from '../store/store.js';
import { collect } from './channels.js';
import { messageById, type StoredMessage, searchable } from './messages.js';

interface HistoryQuery {
  readonly channel?: string;
  readonly search?: string;
  readonly sent?: boolean;
  readonly limit: number;
}

export interface HistoryEntry extends Message {
  /** Of received mail. */
  readonly unread: boolean;
  /** Of sent mail; null otherwise. */
  readonly readBy: readonly { readonly name: string; readonly at: number }[] | null;
}

const RECEIVED = 'EXISTS (SELECT 1 FROM deliveries WHERE agent_id = ?1 AND message_id = id)';

/** Newest first. It marks nothing. A search covers what the agent sent as well as what it received. */
export function history(store: Store, agentId: number, { channel, search, sent, limit }: HistoryQuery): HistoryEntry[] {
  collect(store, agentId);
  const conditions = [
    sent && 'sender_id = ?1',
    channel && 'channel = ?2',
    search !== undefined && 'id IN (SELECT rowid FROM search WHERE search MATCH ?3)',
    search !== undefined && !sent && !channel && `(sender_id = ?1 OR ${RECEIVED})`,
  ].filter(Boolean);
  const source =
    conditions.length > 0
      ? `SELECT id FROM messages WHERE ${conditions.join(' AND ')}`
      : 'SELECT message_id AS id FROM deliveries WHERE agent_id = ?1';
  return store
    .all<{ id: number }>(`${source} ORDER BY id DESC LIMIT ?4`, agentId, channel ?? null, asWords(search ?? ''), limit)
    .flatMap(({ id }) => messageById(store, id) ?? [])
    .map((message) => withReceipts(store, agentId, message));
}

export function withReceipts(store: Store, agentId: number, { senderId, ...message }: StoredMessage): HistoryEntry {
  const readers = store.all<{ id: number; name: string; at: number | null }>(
    'SELECT id, name, read_at AS at FROM deliveries JOIN agents ON id = agent_id WHERE message_id = ? ORDER BY read_at',
    message.id,
  );
  return {
    ...message,
    unread: readers.some(({ id, at }) => id === agentId && at === null),
    readBy: senderId === agentId ? readers.flatMap(({ name, at }) => (at === null ? [] : [{ name, at }])) : null,
  };
}

// Each word is quoted, so that AND, NEAR, * and the like are words and not query syntax.
function asWords(search: string): string {
  return search
    .trim()
    .split(/\s+/)
    .map((word) => `"${searchable(word).replaceAll('"', '""')}"`)
    .join(' ');
}
