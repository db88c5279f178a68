import { mkdirSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { Harness } from '../harnesses/harness.js';
import type { HookEvent } from '../harnesses/hook-event.js';
import { agentById } from '../sessions/agents/agents.js';
import { isSessionLive } from '../sessions/presence.js';
import { sessionKnownAs, updateSession } from '../sessions/sessions.js';
import { doorbellFolder } from '../store/doorbell.js';
import type { Store } from '../store/store.js';
import { entryFile, launcherTemplate } from '../system/installation.js';
import { ensureWatcher } from './launch.js';
import { isFromGuest, sessionAt } from './track.js';

/** For a waiter that finds no watcher: starts one, and prints the agent's id and the folder to wait in. */
export function arm(store: Store, harness: Harness, event: HookEvent): void {
  if (isFromGuest(store, harness, event)) return;
  // The second time, the payload is old news and must not bring its session back.
  const again = process.env.ATTEND_LAUNCHED === 'again';
  const session = (again && sessionKnownAs(store, harness.name, event.sessionId)) || sessionAt(store, harness, event);
  const agent = session && agentById(store, session.agentId);
  if (event.subagent || !agent?.project || !session || !isSessionLive(session, agent)) return;
  if (session.hookAt === null) updateSession(store, agent.id, { hookAt: Date.now() });
  mkdirSync(doorbellFolder(agent.project), { recursive: true, mode: 0o700 });
  ensureWatcher(store, agent.project);
  writeSync(1, join(doorbellFolder(agent.project), `waiter-${agent.id}`));
}

/** `attend hook --wait` with no launcher before it, or with release 1's: the waiting is the launcher's job. */
export async function waitInLauncher({ name }: Harness): Promise<void> {
  const env = { ...process.env, ATTEND_ENTRY: entryFile(), ATTEND_NODE: process.execPath };
  // Under Node's name, this process would be taken for the client.
  process.title = 'attend';
  const { spawn } = process.getBuiltinModule('node:child_process');
  // A waiter that is left behind would use up a wake.
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const) process.on(signal, () => waiter.kill(signal));
  const waiter = spawn('/bin/sh', [launcherTemplate(), 'hook', name, '--wait'], { env, stdio: 'inherit' });
  process.exitCode = await new Promise<number>((done) =>
    waiter.on('error', () => done(0)).on('exit', (code) => done(code ?? 0)),
  );
}
