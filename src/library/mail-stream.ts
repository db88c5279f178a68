import { mergeMap, Observable, type Observer, Subscriber, type Subscription, takeUntil } from 'rxjs';
import type { AttentionItem } from '../mail/attention-schema.js';
import { claimMail } from '../mail/mailbox.js';
import { itemOf } from '../sending/attention.js';
import type { Store } from '../store/store.js';

/** An agent's unread mail, offered at each of `looks`. A message is marked read once its observer has finished. */
export class MailStream extends Observable<AttentionItem> {
  readonly #store: Store;
  readonly #agentId: number;
  /** What an `async` observer has returned for a message. */
  readonly #promises = new WeakMap<AttentionItem, Promise<unknown>>();
  /** The messages on which such an observer is still at work, by their ids. */
  readonly #unfinished = new Map<string, Promise<unknown>>();

  constructor(store: Store, agentId: number, looks: Observable<unknown>, closed: Observable<unknown>) {
    super((subscriber) =>
      looks
        .pipe(
          mergeMap(() => this.#unread()),
          takeUntil(closed),
        )
        .subscribe(subscriber),
    );
    this.#store = store;
    this.#agentId = agentId;
  }

  /** RxJS drops what an observer returns, so its promise is caught here. An operator returns none. */
  override subscribe(
    given?: Partial<Observer<AttentionItem>> | ((item: AttentionItem) => void) | null,
    error?: ((error: unknown) => void) | null,
    complete?: (() => void) | null,
  ): Subscription {
    if (given instanceof Subscriber) return super.subscribe(given);
    const observer = given && typeof given === 'object' ? given : { next: given, error, complete };
    return super.subscribe({
      next: (item) => {
        const returned: unknown = observer.next?.(item);
        if (returned instanceof Promise) this.#promises.set(item, returned);
      },
      error: observer.error?.bind(observer),
      complete: observer.complete?.bind(observer),
    });
  }

  /** Settles once no observer is at work. */
  finished(): Promise<unknown> {
    return Promise.all(this.#unfinished.values());
  }

  #unread(): Observable<AttentionItem> {
    return new Observable((subscriber) => {
      const offerNext = (): void => {
        const confirm = this.#offerOne(subscriber);
        // RxJS rethrows an observer's error from a timer. This one is later, so that the crash leaves the mail unread.
        this.#store.host.scheduler.schedule(() => {
          try {
            confirm?.();
            if (!subscriber.closed) offerNext();
          } catch (error) {
            subscriber.error(error);
          }
        });
      };
      offerNext();
    });
  }

  /** Returns what marks the message read, if its observer has finished with it. */
  #offerOne(subscriber: Subscriber<AttentionItem>): (() => void) | undefined {
    const { messages, confirm } = claimMail(this.#store, this.#agentId, { limit: 1 });
    const item = messages[0] && itemOf(messages[0]);
    if (!item) subscriber.complete();
    // A claim lapses under a slow observer, and then this has only renewed it.
    if (!item || this.#unfinished.has(item.id)) return undefined;
    subscriber.next(item);
    const work = this.#promises.get(item);
    if (!work) return confirm;
    // A rejection stays unhandled, so an observer's failure still ends the process.
    const confirmed = work.then(() => confirm()).finally(() => this.#unfinished.delete(item.id));
    this.#unfinished.set(item.id, confirmed);
    return undefined;
  }
}
