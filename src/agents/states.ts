import type { Ending } from '../clients/ending.js';
import type { HookEvent } from '../clients/hook-event.js';
import type { Session } from '../clients/session.js';
import { questionIn } from './asking.js';
import { isAttendsOwn } from './talk.js';

// These functions say how a session moves between its states. Nothing here reads the store or the clock.

/** The session itself speaks, and not a subagent or an id that it has since left. */
export function isOwnHook({ subagent, sessionId }: HookEvent, session: Session): boolean {
  return !subagent && sessionId === session.sessionId;
}

/** What a hook changes. The end of a turn leaves it idle, unless the policy then continues it. */
export function afterHook(session: Session, event: HookEvent, now: number, idleLimit?: number): Partial<Session> {
  const subagents = subagentsAfter(event, session);
  const own = isOwnHook(event, session);
  // A prompt for permission comes in the middle of the calls that the next hook reports.
  const endsCalls = own && event.kind !== 'permission' && (subagents === 0 || session.subagents === 0);
  const changes: { -readonly [Field in keyof Session]?: Session[Field] } = {
    hookAt: now,
    subagents,
    expiresAt: idleLimit ? now + idleLimit : null,
    ...(own && session.ending && isPastEnding(event) && { ending: null }),
    ...(own && isRewound(event, session) && { resetAt: now }),
    ...(own && afterOwnHook(event, session, now)),
    ...(endsCalls && { ownHookAt: now }),
    ...(own && event.transcript && { transcript: event.transcript }),
    ...(own && event.modelWindow && { modelWindow: event.modelWindow }),
    ...(own && event.usage && { usage: JSON.stringify(event.usage) }),
    ...afterApproval(event, session),
  };
  if (leavesQuestionOpen(event, session)) delete changes.ending;
  // A dialog's question is kept only until it has been answered.
  if (session.awaiting && changes.status && changes.status !== 'permission') changes.awaiting = null;
  // After Esc, a new turn or a new prompt for permission may find the status that the last one left.
  const isAnew = !!event.awaiting || changes.turnAt !== undefined || event.kind === 'start';
  return changes.status && (isAnew || changes.status !== session.status) ? { ...changes, statusSince: now } : changes;
}

/** Codex tells of a rewind as of a resume, but with a new transcript. */
function isRewound(event: HookEvent, { transcript }: Session): boolean {
  return event.cause === 'resume' && !!transcript && !!event.transcript && event.transcript !== transcript;
}

/** A wake may yet be cancelled, and then the last turn is still the last. */
function isPastEnding({ kind, cause, author }: HookEvent): boolean {
  return cause !== 'compact' && kind !== 'permission' && !(kind === 'prompt' && author === 'wake');
}

const asks = (ending?: Ending | null): boolean => !ending?.failure && questionIn(ending?.lastWords ?? '') !== undefined;

/** A peer's mail does not answer a question to the person. That stands until the agent works, fails or asks another. */
function leavesQuestionOpen({ kind, tools = [], ending }: HookEvent, session: Session): boolean {
  if (session.wakes === '[]' || !asks(JSON.parse(session.ending ?? 'null'))) return false;
  if (kind === 'tools') return tools.length > 0 && tools.every((use) => use.kind === 'read' || isAttendsOwn(use));
  return kind === 'stop' && !ending?.failure && !asks(ending);
}

/** A subagent's prompts for permission are put to the user too. A headless run has nobody to ask. */
function afterApproval({ kind, awaiting, subagent }: HookEvent, { status, headless }: Session): Partial<Session> {
  if (kind === 'tools' && subagent && status === 'permission') return { status: 'working' };
  // Claude Code tells of one prompt twice, the second time without the tool.
  if (kind !== 'permission' || headless || (status === 'permission' && !awaiting)) return {};
  return { status: 'permission', awaiting: awaiting ? JSON.stringify(awaiting) : null };
}

function subagentsAfter({ kind, tools = [] }: HookEvent, { subagents }: Session): number {
  if (kind === 'delegate') return subagents + 1;
  if (kind === 'permission') return subagents;
  // A call that was refused or interrupted never reports back.
  if (kind !== 'tools') return 0;
  return Math.max(0, subagents - tools.filter(({ kind }) => kind === 'subagent').length);
}

function afterOwnHook(event: HookEvent, { rings }: Session, now: number): Partial<Session> {
  const { kind, cause, author, ending, waitsForSubagent } = event;
  switch (kind) {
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
        // After repeated rings more wakes may follow this one, and they must be known as stale.
        ...((author === 'human' || rings === 1) && { rungAt: null }),
        ...(author === 'human' && { wakes: '[]', redRuns: 0 }),
      };
    case 'tools':
      return { status: 'working' };
    case 'stop':
    case 'halt':
      if (waitsForSubagent) return { status: 'working', continued: 0 };
      return { status: 'idle', continued: 0, ending: ending ? JSON.stringify(ending) : null };
    default:
      return {};
  }
}
