import { head } from '../../../operators/text.js';
import { bodyOf, publicId } from '../../../streams/message.js';
import { sentSince } from '../../mail/history.js';
import { mayShowMailTo } from '../../mail/private-mail.js';
import type { Store } from '../../store/store.js';

export const MAX_TEXT = 400;

/** Oldest first. Each has exactly one of `to`, `project` and `channel`. */
export function mailSent(store: Store, agentId: number, since: number) {
  const shown = sentSince(store, agentId, since).filter(({ to }) => mayShowMailTo(store, to));
  return shown.map((message) => {
    const { sentAt: at, to, project, channel, type } = message;
    return { id: publicId(message), at, to, project, channel, type, text: head(bodyOf(message), MAX_TEXT) };
  });
}
