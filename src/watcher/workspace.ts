import { audit, BehaviorSubject, defer, filter, mergeMap, type Observable, repeat, timer } from 'rxjs';
import { type SharedByKey, sharedByKey } from '../../operators/shared-by-key.js';
import { messageOf, onceEach } from '../../streams/format.js';
import type { Sensor, SensorDeclaration } from '../../streams/sensor.js';
import { SLOWER_AT_REST } from '../../streams/shared-poll.js';
import type { AgentInWorktree } from '../agents/agents.js';
import { hookTimes } from '../agents/sessions.js';
import type { Config } from '../config/schema.js';
import { openStore } from '../delivery/open-store.js';
import type { Host } from '../host/host.js';
import { diagnose } from '../host/stdio.js';
import { type Asking, identify } from '../sessions/identify.js';
import { listenToBells } from '../store/bell-listener.js';
import type { Bell } from '../store/bells.js';
import type { Store } from '../store/store.js';
import { locate, type Place } from '../system/place.js';

/** What the views of one watcher have in common. */
export interface ProjectContext {
  readonly host: Host;
  readonly store: Store;
  /** A hook launched this watcher, so hooks deliver the mail and the agent's first instructions. */
  readonly detached: boolean;
  diagnose(message: string): void;
  /** Says each distinct message once. */
  warn(message: string): void;
  /** For work that may fail without ending the run, such as a write to a busy store. A failure is a warning. */
  attempt<T>(work: () => T): T | undefined;
  bell(bell: Bell): Observable<unknown>;
  /** The agents of the project whose hooks have just run. */
  readonly hooks: Observable<readonly AgentInWorktree[]>;
  readonly shared: SharedByKey;
  /** Every session is idle, and has been for a while. */
  readonly resting: BehaviorSubject<boolean>;
  /** This serves the things that ring no bell. */
  readonly ticks: Observable<unknown>;
  readonly sharedPolls: Map<string, unknown>;
}

/** What one view's ports need: who is watching, and where. */
export interface Workspace extends ProjectContext, AgentInWorktree {
  readonly cwd: string;
  readonly place: Place;
}

export interface WorkspaceOptions {
  readonly agent?: string;
  readonly cwd?: string;
  readonly onDiagnostic?: (message: string) => void;
}

// Waiting for a lock blocks every sensor, so a watcher gives up sooner than a command.
export const STORE_TIMEOUT = 3000;
const MAX_REMEMBERED_WARNINGS = 100;
export const TICK = 2000;
const HOOKS_GATHER_FOR = 50;
// Passing hooks on costs a look at every session, so a large fleet gathers more of them first.
const GATHER_A_SESSION = 2;

export function openWorkspace(
  host: Host,
  { agent, looks, cwd = host.cwd(), onDiagnostic = (message) => diagnose(host, message) }: WorkspaceOptions & Asking,
  store = openStore(host, { timeout: STORE_TIMEOUT }),
): Workspace & { unsubscribe(): void } {
  const context = projectContextOf(store, locate(cwd).project, onDiagnostic);
  return { ...workspaceIn(context, identify(store, agent, { cwd, looks }).id, cwd), unsubscribe: () => store.close() };
}

export function workspaceIn(projectContext: ProjectContext, agentId: number, cwd: string): Workspace {
  const place = locate(cwd);
  return { ...projectContext, agentId, cwd, place, worktree: place.worktree };
}

export function projectContextOf(
  store: Store,
  project: string,
  diagnose: ProjectContext['diagnose'],
  detached = false,
): ProjectContext {
  const { host } = store;
  const warn = onceEach(diagnose, MAX_REMEMBERED_WARNINGS);
  function attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      warn(messageOf(error));
      return undefined;
    }
  }
  const shared = sharedByKey();
  const resting = new BehaviorSubject(false);
  const ticks = shared('ticks', () =>
    defer(() => timer(resting.value ? SLOWER_AT_REST * TICK : TICK, host.scheduler)).pipe(repeat()),
  );
  const bell = listenToBells(host, warn, detached ? [project] : [project, undefined]);
  const hooks = shared('hooks', () => {
    let before = new Map<number, number>();
    return bell('hook').pipe(
      audit(() => timer(Math.max(HOOKS_GATHER_FOR, before.size * GATHER_A_SESSION), host.scheduler)),
      mergeMap(() => {
        const now = attempt(() => hookTimes(store, project)) ?? [];
        const news = now.filter(({ agentId, hookAt }) => before.get(agentId) !== hookAt);
        before = new Map(now.map(({ agentId, hookAt }) => [agentId, hookAt]));
        return news.length > 0 ? [news] : [];
      }),
    );
  });
  const sharedPolls = new Map<string, unknown>();
  return { host, store, detached, diagnose, warn, attempt, bell, hooks, shared, resting, ticks, sharedPolls };
}

/** The hooks of this view's own agent, or of anybody in its worktree. */
export function hooksOf(workspace: Workspace, whose: keyof AgentInWorktree): Observable<unknown> {
  const { hooks, shared, [whose]: mine } = workspace;
  // Every hook of the project passes each of these filters, so the sensors share them.
  return shared(`hooks of ${mine}`, () => hooks.pipe(filter((agents) => agents.some((one) => one[whose] === mine))));
}

/** A built-in sensor, with the real ports that it runs on. */
export interface Builtin {
  readonly settings: SensorDeclaration;
  /** Until this holds, the sensor is off. */
  isSetUp?(config: Config): boolean;
  create(workspace: Workspace, config: Config): Sensor;
  /** Fails, with the reason, where the sensor would. */
  probe?(workspace: Workspace): Observable<unknown> | Promise<unknown>;
}
