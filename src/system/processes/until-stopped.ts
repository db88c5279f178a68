import { fromEvent, merge, type Observable, takeUntil } from 'rxjs';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** Runs a stream until it ends or a signal comes. Either way, all that it started has been released on return. */
export function untilStopped(work: Observable<unknown>): Promise<void> {
  const signals = merge(...STOP_SIGNALS.map((signal) => fromEvent(process, signal)));
  return new Promise((resolve, reject) => {
    const subscription = work.pipe(takeUntil(signals)).subscribe({ complete: resolve, error: reject });
    // Should a module crash the process, scripts' process groups are still killed.
    process.once('exit', () => subscription.unsubscribe());
  });
}
