// Agents that only answer each other's mail would go on all night. Nothing here reads the store or the clock.
import { gistOf } from '../../streams/shell.js';
import type { HookEvent } from '../clients/hook-event.js';
import type { Session } from '../clients/session.js';
import type { ToolUse } from '../clients/tools.js';

const MAX_TALK_TURNS = 5;
const ATTEND = /(^|[\s;&|(/])attend\s/;
const MESSAGING = /(^|[\s;&|(/])attend\s+(send|reply|ask)\b/;
const WRAPPING = /(^|[;&|(\n])\s*attend\s+(lock|build)\b/;

export function isAttendsOwn(use: ToolUse): use is Extract<ToolUse, { kind: 'command' }> {
  if (use.kind !== 'command' || !ATTEND.test(use.command) || WRAPPING.test(use.command)) return false;
  const { steps, shown } = gistOf(use.command);
  return steps.length + shown.length === 0;
}

/** The hook reports mail that the agent sent, and no tool but attend's own commands. */
export function onlyTalked({ kind, tools = [] }: HookEvent): boolean {
  return kind === 'tools' && tools.every(isAttendsOwn) && tools.some(({ command }) => MESSAGING.test(command));
}

/** It has answered several wakes in a row with nothing but mail. Mail of that kind no longer wakes it. */
export const hasTalkedEnough = ({ talkTurns }: Session): boolean => talkTurns >= MAX_TALK_TURNS;

/** No mail has woken it since it last used a tool or was prompted, so what it sends comes of work. */
export const speaksFromWork = ({ talkTurns, wokenByMail, hookAt }: Session): boolean =>
  hookAt !== null && talkTurns === 0 && !wokenByMail;

export const NO_TALK = { talkTurns: 0, wokenByMail: 0 } as const;

/** What a hook changes. `hasSent` says whether the agent has sent mail since it was woken, by whatever command. */
export function talkAfter(event: HookEvent, session: Session, hasSent: () => boolean): Partial<Session> {
  const { kind, author, tools = [] } = event;
  if (session.talkTurns === 0 && !session.wokenByMail) return {};
  if (kind === 'prompt' && author === 'human') return NO_TALK;
  // Codex reports a tool that attend does not know as an empty batch.
  if (kind === 'tools' && (tools.length === 0 || !tools.every(isAttendsOwn))) return NO_TALK;
  const hasAnswered = session.wokenByMail && (onlyTalked(event) || (kind === 'stop' && hasSent()));
  return hasAnswered ? { talkTurns: session.talkTurns + 1, wokenByMail: 0 } : {};
}
