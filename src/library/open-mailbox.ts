import { AsyncSubject, interval, merge, type Observable, startWith, tap } from 'rxjs';
import { PEERS } from '../../streams/sensors/peers.js';
import { type Agent, agentById, markSeen } from '../agents/agents.js';
import { openStore } from '../delivery/open-store.js';
import { ensureRelay } from '../machines/launch.js';
import { type AddressOptions, resolveAddress } from '../mail/address.js';
import type { AttentionItem, AttentionResult } from '../mail/attention-schema.js';
import { channelName, join, leave, subscriptionsOf } from '../mail/channels.js';
import { type Draft, draftOf } from '../mail/draft.js';
import { DEFAULT_LIMIT, gather, MAX_LIMIT } from '../sending/attention.js';
import { reply } from '../sending/reply.js';
import { type Receipt, send } from '../sending/send.js';
import { arrive, belongsElsewhere } from '../sessions/arrival.js';
import { projectOf } from '../sessions/identify.js';
import { InputError } from '../system/errors.js';
import { newMail } from '../watcher/builtins/peers.js';
import { openWorkspace } from '../watcher/workspace.js';
import { libraryHost } from './library-host.js';
import { MailStream } from './mail-stream.js';

export interface MailboxOptions {
  /** Whose mailbox. By default, whoever a command run here would speak as. */
  readonly agent?: string;
  /** The folder that the agent works in. */
  readonly cwd?: string;
}

interface Labels {
  /** A label for the recipient's code. Default `message`. */
  readonly type?: string;
  /** Never wakes anyone. */
  readonly fyi?: boolean;
}

export interface Mailbox {
  readonly agentId: string;
  /** A string is sent as text, any other value as JSON. When this returns, the message is on disk. */
  send(content: unknown, options?: AddressOptions & Labels): Receipt;
  /** Answers the message with this id. */
  reply(id: string, content: unknown, options?: Labels): Receipt;
  /** Everything new, newest first. It is marked read unless `peek` is set. */
  attention(options?: { readonly peek?: boolean; readonly limit?: number }): AttentionResult;
  subscribe(channel: string): void;
  unsubscribe(channel: string): void;
  subscriptions(): string[];
  /** What is unread, and then each message as it arrives. One is marked read once its observer has finished. */
  readonly mail: Observable<AttentionItem>;
  /** Completes `mail` and closes the store. */
  close(): void;
}

export function openMailbox(options: MailboxOptions = {}, /** @internal */ host = libraryHost()): Mailbox {
  const workspace = openWorkspace(host, options, openStore(host));
  const { store, agentId, place } = workspace;
  const closed = new AsyncSubject<null>();

  function me(): Agent {
    const agent = agentById(store, agentId);
    markSeen(store, agent);
    ensureRelay(store);
    return agent;
  }

  const sentBy = (sender: Agent) => ({ byProgram: true, project: projectOf(store, sender, workspace.cwd) });

  const looks = merge(newMail(workspace), interval(PEERS.interval, host.scheduler)).pipe(
    startWith(0),
    tap(() => {
      if (!belongsElsewhere(me(), place.project)) arrive(store, me(), place);
    }),
  );
  const mail = new MailStream(store, agentId, looks, closed);

  return {
    agentId: me().name,
    send(content, given = {}) {
      const sender = me();
      const options = sentBy(sender);
      const address = resolveAddress(store, given, options.project, workspace.cwd);
      return send(store, sender, address, draft(content, given), options);
    },
    reply(id, content, given = {}) {
      const sender = me();
      return reply(store, sender, id, draft(content, given), sentBy(sender));
    },
    attention({ peek, limit = DEFAULT_LIMIT } = {}) {
      if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT)
        throw new InputError(`expected limit to be a whole number from 1 to ${MAX_LIMIT}, got ${limit}`);
      const { result, confirm } = gather(store, me(), { peek, limit, place });
      confirm();
      return result;
    },
    subscribe(channel) {
      join(store, agentId, channelName(channel));
    },
    unsubscribe(channel) {
      leave(store, agentId, channelName(channel));
    },
    subscriptions: () => subscriptionsOf(store, agentId),
    mail,
    close() {
      closed.next(null);
      closed.complete();
      // Called from an observer of `mail`, this leaves time to mark that message read.
      queueMicrotask(() => void mail.finished().finally(() => host.scheduler.schedule(() => workspace.unsubscribe())));
    },
  };
}

function draft(content: unknown, { type, fyi }: Labels): Draft {
  if (typeof content === 'string') return draftOf(content, { type, fyi });
  return draftOf(JSON.stringify(content) ?? '', { type, fyi, contentType: 'json' });
}
