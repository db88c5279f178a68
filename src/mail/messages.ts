import type { Envelope, Message } from '../../streams/message.js';
import type { Store } from '../store/store.js';
import { InputError } from '../system/errors.js';

export const ENVELOPE = `messages.id, sent_at AS sentAt, sender AS "from", recipient AS "to", messages.project,
  messages.channel, type, reply_to AS replyTo, from_user AS fromUser`;

export interface StoredMessage extends Message {
  /** Null once the sender has been removed. */
  readonly senderId: number | null;
}

export function messageById(store: Store, id: number): StoredMessage | undefined {
  const row = store.get<Envelope & { senderId: number | null; body: string; contentType: Message['contentType'] }>(
    `SELECT ${ENVELOPE}, sender_id AS senderId, body, content_type AS contentType FROM messages WHERE id = ?`,
    id,
  );
  if (!row) return undefined;
  const { body, ...rest } = row;
  return { ...rest, content: JSON.parse(body) };
}

/** A message that the agent sent, was sent, or could have heard on a channel. */
export function visibleMessage(store: Store, agentId: number, reference: string): StoredMessage {
  const id = Number(/^(?:inbox:|channel:.+:)?(\d{1,15})$/i.exec(reference.trim())?.[1]);
  if (!id) throw new InputError(`${JSON.stringify(reference)} is no message id: expected one like inbox:12`);
  const message = messageById(store, id);
  const delivered = store.count('SELECT count(*) FROM deliveries WHERE agent_id = ? AND message_id = ?', agentId, id);
  if (message && (message.channel || message.senderId === agentId || delivered)) return message;
  throw new InputError(`there is no message ${reference} in your mail: attend inbox lists it`);
}

export function latestMessageId(store: Store): number {
  return store.count('SELECT max(id) FROM messages');
}

/** What the search index sees. Chinese and Japanese have no spaces, so there each character is a word. */
export function searchable(text: string): string {
  return text.replaceAll('\0', ' ').replace(/[\u3040-\u30ff\u3400-\u9fff]/g, ' $& ');
}

/** Everybody's, newest first. */
export function latestMessages(store: Store, limit: number): StoredMessage[] {
  const ids = store.all<{ id: number }>('SELECT id FROM messages ORDER BY id DESC LIMIT ?', limit);
  return ids.flatMap(({ id }) => messageById(store, id) ?? []);
}
