import { byPriority, type Line } from '../../operators/lines.js';
import { MINUTE, type Occasion, type WaitingRules } from '../../streams/sensor.js';
import type { HookEvent } from '../clients/hook-event.js';

// These functions say which waiting lines are kept, and which a hook shows. None reads the store or the clock.

/** A line that has left the pipeline, and waits for a hook. Its text is empty where only its count is left. */
export interface Notice extends Line {
  readonly id: number;
  readonly at: number;
  readonly magnitude: number;
  readonly count: number;
  readonly rules: WaitingRules;
}

// A session that sat idle all night should not pay for every event of that night.
const MAX_KEPT = 50;
// Quiet lines are background, so a prompt gets only the few strongest that are still recent.
const QUIET_SHOWN = 5;
const QUIET_FRESH_FOR = 30 * MINUTE;

const rankOf = ({ rules, priority }: Notice): number => (rules.first ? 2 : 0) + Number(priority === 'high');
const byRank = (a: Notice, b: Notice): number => rankOf(b) - rankOf(a);

/** Of all that waits, oldest first: the lines that came again, the loud ones to make quiet, and the quiet ones to count. */
export function surplus<T extends Notice>(all: readonly T[]): Record<'repeated' | 'demoted' | 'counted', T[]> {
  const identity = ({ sensor, priority, text }: Notice): string => `${sensor} ${priority} ${text}`;
  const latest = new Map(all.map((notice) => [identity(notice), notice]));
  const repeated = all.filter((notice) => notice.text && notice.count === 1 && latest.get(identity(notice)) !== notice);
  const { loud, quiet } = byPriority(all.filter((notice) => notice.text && !repeated.includes(notice)).reverse());
  return { repeated, demoted: loud.sort(byRank).slice(MAX_KEPT), counted: quiet.slice(MAX_KEPT) };
}

/** Why it is too late to deliver a line, if it is. */
export function whyExpired({ at, rules }: Notice, resetAt: number, now: number): string | undefined {
  if (rules.outdatedBy?.includes('reset') && at < resetAt) return 'the context was reset';
  return rules.expires && now - at > rules.expires.after ? rules.expires.reason : undefined;
}

/** A wake's prompt is no occasion, since the lines that caused it are still to be delivered. */
export function occasionOf({ kind, author }: Pick<HookEvent, 'kind' | 'author'>): Occasion | undefined {
  if (kind === 'start') return 'start';
  return kind === 'stop' || (kind === 'prompt' && author !== 'wake') ? 'turn' : undefined;
}

/** Returns the loud lines in the order in which they get room. */
export function loudToShow<T extends Notice>(all: readonly T[]): T[] {
  return byPriority(all).loud.sort(byRank);
}

/** The strongest of the recent quiet ones. The rest are only counted. */
export function quietToShow<T extends Notice>(all: readonly T[], now: number): T[] {
  return byPriority(all)
    .quiet.filter(({ text, at }) => text && now - at < QUIET_FRESH_FOR)
    .sort((a, b) => b.magnitude - a.magnitude || b.id - a.id)
    .slice(0, QUIET_SHOWN);
}

/** The quiet lines that must not be told after a later, loud one of their sensor. */
export function quietBefore<T extends Notice>(all: readonly T[], loud: readonly T[], now: number): T[] {
  const isOvertaken = ({ rules, sensor, id }: Notice): boolean =>
    !!rules.inOrder && loud.some((later) => later.sensor === sensor && later.id > id);
  return quietToShow(all.filter(isOvertaken), now);
}
