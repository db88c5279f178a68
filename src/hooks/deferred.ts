import { mkdirSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../streams/format.js';
import { MINUTE } from '../../streams/sensor.js';
import type { Harness } from '../harnesses/harness.js';
import type { HookEvent } from '../harnesses/hook-event.js';
import { harnessNamed } from '../harnesses/index.js';
import { agentById } from '../sessions/agents/agents.js';
import { closeGate } from '../sessions/delivery/gates.js';
import { sessionKnownAs } from '../sessions/sessions.js';
import type { Store } from '../store/store.js';
import { logFailure } from '../system/failure-log.js';
import { listFolder, modifiedAt, readText, removeFile, statOf } from '../system/files.js';
import { statePath } from '../system/paths.js';
import { pidOf } from '../system/processes/process-identity.js';
import { takeSlots } from './slots.js';
import { clientOf, isFromGuest, sessionAt, track, trackEnd } from './track.js';

// An event that meets a busy store waits in a file for whoever next has the lock. The launcher skips no hook meanwhile.

const folder = (): string => statePath('deferred');

/** A command may hold a secret, so it is not kept. */
export function defer(harness: Harness, event: HookEvent, at: number): void {
  const tools = event.tools?.filter(({ kind }) => kind !== 'command');
  const client = clientOf(harness, event);
  const text = JSON.stringify({
    name: harness.name,
    headless: harness.isHeadless?.(pidOf(client)),
    event: { ...event, tools, client },
    at,
  });
  const path = join(folder(), `${at}-${process.pid}`);
  try {
    mkdirSync(folder(), { recursive: true, mode: 0o700 });
    writeFileSync(`${path}.new`, text, { mode: 0o600 });
    renameSync(`${path}.new`, path);
  } catch (error) {
    logFailure('deferred hook', messageOf(error));
  }
}

/** In the order that they came. */
export function applyDeferred(store: Store): void {
  if (statOf(folder())) store.write(() => applyAll(store));
}

function applyAll(store: Store): void {
  for (const name of listFolder(folder())
    .filter((name) => !name.endsWith('.new'))
    .sort()) {
    try {
      const { name: client, headless, event, at } = JSON.parse(readText(join(folder(), name)) ?? '');
      apply(store, { ...(harnessNamed(client) as Harness), isHeadless: () => headless }, event, at);
    } catch (error) {
      logFailure('deferred hook', messageOf(error));
    }
    removeFile(join(folder(), name));
  }
  try {
    rmdirSync(folder());
  } catch {
    // Another hook is just leaving its event there, or was killed while it did.
    for (const path of listFolder(folder()).map((name) => join(folder(), name))) {
      if (Date.now() - modifiedAt(path) > MINUTE) removeFile(path);
    }
  }
}

function apply(store: Store, harness: Harness, event: HookEvent, at: number): void {
  if (isFromGuest(store, harness, event)) return;
  // A payload in the session's slot is older.
  const known = sessionKnownAs(store, harness.name, event.sessionId);
  if (known) takeSlots(store, agentById(store, known.agentId).project);
  if (event.moment === 'end') trackEnd(store, harness, event);
  else closeGate(track(store, harness, event, sessionAt(store, harness, event), at).agentId);
}
