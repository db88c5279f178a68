import { mkdirSync } from 'node:fs';
import { agentById } from '../../agents/agents.js';
import { isSessionLive } from '../../agents/presence.js';
import { sessionKnownAs, updateSession } from '../../agents/sessions.js';
import { waiterPipesStart } from '../../agents/waiters.js';
import type { Client } from '../../clients/client.js';
import type { Host } from '../../host/host.js';
import { launcherTemplate } from '../../host/installation.js';
import { bellFolder } from '../../store/bells.js';
import type { Store } from '../../store/store.js';
import { parseObject } from '../../system/json.js';
import { clientProcessOf, eventOf, isFromGuest, newCallId } from './call.js';
import { ensureWatcher } from './launch.js';
import { sessionAt } from './track.js';

/** For a waiter that finds no watcher: starts one, and returns how the path of the waiter's pipe must start. */
export function arm(openStore: () => Store, host: Host, client: Client, payload: string): string | undefined {
  const event = eventOf(host, client, parseObject(payload));
  if (!event) return undefined;
  const store = openStore();
  const call = { id: newCallId(host), caller: host, client, event };
  const known = sessionKnownAs(store, client.name, event.sessionId);
  const clientProcess = clientProcessOf(call, known);
  if (isFromGuest(store, call, clientProcess)) return undefined;
  // The second time, the payload is old news and must not bring its session back.
  const session = known && host.env.ATTEND_LAUNCHED === 'again' ? known : sessionAt(store, call, clientProcess);
  const agent = agentById(store, session.agentId);
  if (event.subagent || !agent.project || !isSessionLive(host, session, agent)) return undefined;
  if (session.hookAt === null) updateSession(store, agent.id, { hookAt: host.now() });
  mkdirSync(bellFolder(host, agent.project), { recursive: true, mode: 0o700 });
  ensureWatcher(store, agent.project);
  return waiterPipesStart(bellFolder(host, agent.project), agent.id);
}

/** `attend hook --wait` with no launcher before it. The waiting is the launcher's job, and its exit code is returned. */
export function waitInLauncher(host: Host, { name }: Client): Promise<number> {
  const env = { ...host.env, ATTEND_ENTRY: host.entryFile(), ATTEND_NODE: host.nodeFile };
  // Under Node's name, this process would be taken for the client.
  host.setTitle('attend');
  // A waiter that is left behind would use up a wake.
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const) host.onSignal(signal, () => waiter.kill(signal));
  const waiter = host.spawn('/bin/sh', [launcherTemplate(host), 'hook', name, '--wait'], { env, stdio: 'inherit' });
  return new Promise((resolve) => waiter.on('error', () => resolve(0)).on('exit', (code) => resolve(code ?? 0)));
}
