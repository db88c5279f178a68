import type { Session } from '../sessions/sessions.js';
import { isAlive, pidOf } from '../system/process-identity.js';

export const WAITER_SIGNALS = { wake: 'SIGUSR2', dismiss: 'SIGTERM' } as const;

export function hasWaiter({ waiter }: Session): boolean {
  return waiter !== null && isAlive(waiter) === true;
}

export function signalWaiter({ waiter }: Session, what: keyof typeof WAITER_SIGNALS): void {
  try {
    if (waiter && isAlive(waiter, { afresh: true })) process.kill(pidOf(waiter), WAITER_SIGNALS[what]);
  } catch {
    // It has just ended by itself.
  }
}
