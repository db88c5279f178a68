import type { HookEvent } from '../harnesses/hook-event.js';
import type { Session } from './sessions.js';

// How a session moves between its states. Nothing here reads the store or the clock.

/** The session itself speaks, and not a subagent or an id that it has since left. */
export function isOwnHook({ subagent, sessionId }: HookEvent, session: Session): boolean {
  return !subagent && sessionId === session.sessionId;
}

/** What a hook changes. The end of a turn leaves it idle, unless the policy then continues it. */
export function afterHook(session: Session, event: HookEvent, now: number, idleLimit?: number): Partial<Session> {
  const subagents = subagentsAfter(event, session);
  const own = isOwnHook(event, session);
  return {
    hookAt: now,
    subagents,
    expiresAt: idleLimit ? now + idleLimit : null,
    ...(own && afterOwnHook(event, session, now)),
    ...(own && (subagents === 0 || session.subagents === 0) && { ownHookAt: now }),
    ...(own && event.transcript && { transcript: event.transcript }),
    ...(own && event.modelWindow && { modelWindow: event.modelWindow }),
    ...(event.moment === 'permission' && { status: 'permission' }),
  };
}

function subagentsAfter({ moment, tools = [] }: HookEvent, { subagents }: Session): number {
  if (moment === 'delegate') return subagents + 1;
  // A call that was refused or interrupted never reports back.
  if (moment !== 'tools') return 0;
  return Math.max(0, subagents - tools.filter(({ kind }) => kind === 'subagent').length);
}

function afterOwnHook({ moment, cause, author }: HookEvent, { rings }: Session, now: number): Partial<Session> {
  switch (moment) {
    case 'start':
      return {
        owesBriefing: 1,
        ...(cause !== 'resume' && { resetAt: now }),
        // Compaction may come in the middle of a turn.
        ...(cause !== 'compact' && { status: 'idle', rungAt: null, rings: 0 }),
      };
    case 'prompt':
      if (author === 'machine') return { status: 'working', rings: 0 };
      return {
        status: 'working',
        turnAt: now,
        continued: 0,
        rings: 0,
        // After repeated rings more doorbells may follow this one, and they must be known as stale.
        ...((author === 'human' || rings === 1) && { rungAt: null }),
        ...(author === 'human' && { wakes: '[]' }),
      };
    case 'tools':
      return { status: 'working' };
    case 'stop':
    case 'halt':
      return { status: 'idle', continued: 0 };
    default:
      return {};
  }
}

/** The sensors whose waiting lines this hook makes pointless. */
export function sensorsOutdatedBy({ moment, author }: HookEvent): string[] {
  if (moment === 'start') return ['keepwarm', 'disclosure'];
  return moment === 'stop' || (moment === 'prompt' && author !== 'doorbell') ? ['keepwarm'] : [];
}
