import { basename, dirname } from 'node:path';
import {
  delay,
  distinctUntilChanged,
  EMPTY,
  filter,
  ignoreElements,
  map,
  merge,
  type Observable,
  of,
  startWith,
  switchMap,
  tap,
  throttleTime,
} from 'rxjs';
import { CONTEXT, contextSensor } from '../../../streams/sensors/context.js';
import { DISCLOSURE, disclosureSensor } from '../../../streams/sensors/disclosure.js';
import { KEEPWARM, keepwarmSensor } from '../../../streams/sensors/keepwarm.js';
import type { ContextReading, Usage } from '../../../streams/usage.js';
import { agentById } from '../../agents/agents.js';
import { openSessionOf, sessionOf, updateSession } from '../../agents/sessions.js';
import { contextOf } from '../../clients/context.js';
import { cacheHistory, clientNamed, environmentOf, keepwarmOf } from '../../clients/index.js';
import type { Session } from '../../clients/session.js';
import { assertWitnessed } from '../../clients/witnessed.js';
import { watchFolder } from '../../host/watch-folder.js';
import { withdrawUntrueCounts } from '../../lines/notices.js';
import { fingerprint, statOf } from '../../system/files.js';
import { type Builtin, hooksOf, type Workspace } from '../workspace.js';
import { countByCommand } from './context-command.js';

// These three sensors read a session's transcript.

const TRANSCRIPT_LAG = 1500;
const OCCASIONAL_GAP = 20_000;

function transcriptChanges(workspace: Workspace): Observable<unknown> {
  return hooksOf(workspace, 'agentId').pipe(delay(TRANSCRIPT_LAG, workspace.host.scheduler));
}

/** For the sensors whose news takes minutes to come about. */
function occasionalChanges(workspace: Workspace): Observable<unknown> {
  const { scheduler } = workspace.host;
  return hooksOf(workspace, 'agentId').pipe(
    throttleTime(OCCASIONAL_GAP, scheduler, { trailing: true }),
    delay(TRANSCRIPT_LAG, scheduler),
  );
}

/** Looks for a rewind in a client that shows one only until the next prompt. */
function rewinds(workspace: Workspace): Observable<never> {
  const { host, store, agentId, attempt, warn } = workspace;
  function statusFile(): string | undefined {
    const session = openSessionOf(store, agentId);
    const file = session && clientNamed(session.harness)?.statusFile?.(session, host);
    return file && statOf(file) ? file : undefined;
  }
  const changesOf = (file: string): Observable<unknown> =>
    watchFolder(host, dirname(file), warn).pipe(filter((name) => name === basename(file)));

  return hooksOf(workspace, 'agentId').pipe(
    startWith(0),
    map(() => attempt(statusFile)),
    distinctUntilChanged(),
    switchMap((file) => (file ? changesOf(file) : EMPTY)),
    tap(() => attempt(() => withdrawUntrueCounts(store, agentId))),
    ignoreElements(),
  );
}

/** The context, unless its window is a guess that a hook is about to correct. */
function settledContext(workspace: Workspace, session?: Session, window?: number | null): ContextReading | undefined {
  if (!session) return undefined;
  const context = contextOf(workspace.host, { ...session, contextWindow: window ?? null }, workspace.worktree);
  // The window comes with the first tool call or the end of the first turn, from a client that tells it at all.
  const mayBeTold = session.status !== 'idle' || (session.hookAt !== null && session.turnAt === null);
  return context && !(context.guessed && mayBeTold) ? { ...context, resetAt: session.resetAt } : undefined;
}

export const context: Builtin = {
  settings: CONTEXT,
  create(workspace, { sensors }) {
    const { host, store, agentId, place, attempt } = workspace;
    const { command, window = null } = sensors.context ?? {};

    /** For other processes, which do not load this config. */
    function saveWindow(session: Session, contextWindow: number | null): void {
      if (contextWindow !== session.contextWindow) attempt(() => updateSession(store, agentId, { contextWindow }));
    }

    function reading(): Observable<ContextReading | undefined> {
      const session = openSessionOf(store, agentId);
      if (session && command) {
        if (workspace.detached) assertWitnessed(host, place);
        return countByCommand(host, place, environmentOf(host, session)).pipe(
          tap((count) => saveWindow(session, count.window)),
          map((count) => ({ ...count, resetAt: session.resetAt })),
        );
      }
      if (session) saveWindow(session, window);
      return of(settledContext(workspace, session, window));
    }

    return contextSensor({ reading, changes: merge(transcriptChanges(workspace), rewinds(workspace)) });
  },
};

export const disclosure: Builtin = {
  settings: DISCLOSURE,
  create(workspace, { sensors }) {
    const { store, agentId, detached } = workspace;
    return disclosureSensor({
      reading: () => of(settledContext(workspace, openSessionOf(store, agentId), sensors.context?.window)),
      changes: occasionalChanges(workspace),
      agentName: () => agentById(store, agentId).name,
      hooked: detached,
    });
  },
};

export const keepwarm: Builtin = {
  settings: KEEPWARM,
  create(workspace, { sensors }) {
    const { store, agentId } = workspace;
    let lastRead: { version: string; history: readonly Usage[] } | undefined;

    function history(): readonly Usage[] {
      const session = openSessionOf(store, agentId);
      if (!session?.transcript) return [];
      const version = `${session.transcript}:${fingerprint(session.transcript)}`;
      if (lastRead?.version !== version) lastRead = { version, history: cacheHistory(session) };
      return lastRead.history;
    }

    return keepwarmSensor(
      {
        history: () => of(history()),
        update(change) {
          const session = sessionOf(store, agentId);
          // Nearly every poll changes nothing, and must not take the lock for that.
          const rehearsed = change(keepwarmOf(session));
          if (JSON.stringify(rehearsed.state) === session?.keepwarm) return rehearsed;
          return store.write(() => {
            const taken = change(keepwarmOf(sessionOf(store, agentId)));
            updateSession(store, agentId, { keepwarm: JSON.stringify(taken.state) });
            return taken;
          });
        },
        changes: merge(workspace.bell('keepwarm'), occasionalChanges(workspace)),
      },
      sensors.keepwarm?.auto_arm,
    );
  },
};
