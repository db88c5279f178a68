import { defer, finalize, firstValueFrom, from, type Observable, ReplaySubject, takeUntil } from 'rxjs';

/** Waits for a command's one result. */
export type Ask = <T>(command: Observable<T>) => Promise<T>;

/** Lets a long sequence of commands be written with await, and still be killed by an unsubscribe. */
export function asking<T>(work: (ask: Ask) => Promise<T>): Observable<T> {
  return defer(() => {
    const stopped = new ReplaySubject<void>(1);
    const ask: Ask = (command) => firstValueFrom(command.pipe(takeUntil(stopped)));
    return from(work(ask)).pipe(finalize(() => stopped.next()));
  });
}

/** Lets mail through in the middle of a long run of file checks. */
export const breathe = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));
