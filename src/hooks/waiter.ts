import { writeSync } from 'node:fs';
import type { Harness } from '../harnesses/harness.js';
import { DOORBELL_TEXT, type HookEvent } from '../harnesses/hook-event.js';
import { updateSession } from '../sessions/sessions.js';
import { ring } from '../store/doorbell.js';
import type { Store } from '../store/store.js';
import { isAlive, stampOf } from '../system/process-identity.js';
import { signalWaiter, WAITER_SIGNALS } from './doorbell.js';
import { sessionAt } from './track.js';

const WAKE_EXIT_CODE = 2;
const CHECK_EVERY = 2000;

/** Stays behind until the watcher rings, a newer waiter takes its place, or the client has gone. */
export function wait(store: Store, harness: Harness, event: HookEvent): void {
  if (event.subagent) return;
  let check: NodeJS.Timeout | undefined;
  process.on(WAITER_SIGNALS.dismiss, () => clearInterval(check));
  process.on(WAITER_SIGNALS.wake, () => {
    clearInterval(check);
    process.exitCode = WAKE_EXIT_CODE;
    writeSync(2, DOORBELL_TEXT);
  });
  const before = store.write(() => {
    const session = sessionAt(store, harness, event);
    updateSession(store, session.agentId, { waiter: stampOf(process.pid) });
    return session;
  });
  check = setInterval(() => isAlive(before.process) || clearInterval(check), CHECK_EVERY);
  signalWaiter(before, 'dismiss');
  ring('wake');
}
