import { contextOf } from '../../harnesses/context.js';
import { unreadCounts } from '../../mail/mailbox.js';
import { endedWithMail } from '../../mail/outstanding.js';
import { type Wait, waits } from '../../mail/questions.js';
import { fleet, type Member } from '../../sessions/fleet.js';
import { mutedUntil } from '../../sessions/mute.js';
import { isStalled } from '../../sessions/wakes.js';
import { type Work, workOf } from '../../sessions/work.js';
import { awaitedText, heldText, type Ledger, ledger, partOf } from '../../sharing/ledger.js';
import type { Store } from '../../store/store.js';
import { type Letter, lettersToPerson } from './for-you.js';
import { type Happening, latestHappenings } from './happenings.js';
import { paneOf } from './tmux.js';

export interface Row extends Work {
  readonly name: string;
  readonly harness: string | null;
  readonly project: string;
  /** `stalled` is idle with mail that would wake it, but for its budget. */
  readonly status: (typeof BY_NEED)[number];
  /** When the session began to work, to idle, to wait or to ask for permission. */
  readonly statusSince: number | null;
  readonly awaiting: Member['awaiting'];
  /** The agents that it waits on, in any way. */
  readonly waitingOn: readonly string[];
  /** In words: what it waits for other than an answer, and what it holds. */
  readonly waitingFor: readonly string[];
  readonly holding: readonly string[];
  readonly contextPercent: number | null;
  readonly cacheWarmUntil: number | null;
  /** Null for a session without attend. */
  readonly unread: number | null;
  /** Null unless it is muted now. */
  readonly mutedUntil: number | null;
  /** Its tmux pane, such as `%3`. */
  readonly pane: string | null;
}

/** An agent that has ended with unread mail. */
export interface Ended {
  readonly name: string;
  readonly harness: string;
  readonly project: string | null;
  readonly endedAt: number;
  readonly unread: number;
}

export interface Overview extends Ledger {
  readonly forYou: readonly Letter[];
  readonly agents: readonly Row[];
  readonly ended: readonly Ended[];
  readonly latest: readonly Happening[];
}

const BY_NEED = ['permission', 'stalled', 'idle', 'waiting', 'working', 'watching'] as const;

export const needsPerson = ({ status }: { readonly status: string }): boolean =>
  status === 'permission' || status === 'stalled';

export function overview(store: Store): Overview {
  const blocked = waits(store);
  const members = fleet(store);
  const shared = ledger(store);
  const agents = members.map((member) => rowOf(store, member, blocked, partOf(shared, member)));
  agents.sort((a, b) => BY_NEED.indexOf(a.status) - BY_NEED.indexOf(b.status) || (a.name < b.name ? -1 : 1));
  const ended = endedWithMail(store).map(({ name, harness, project, endedAt, unread }) => ({
    name,
    harness,
    project,
    endedAt,
    unread,
  }));
  const live = new Set(members.map(({ agentId }) => agentId));
  return { forYou: lettersToPerson(store, live), agents, ended, ...shared, latest: latestHappenings(store) };
}

function rowOf(store: Store, member: Member, blocked: readonly Wait[], part: Ledger): Row {
  const { agentId, session, name, harness, project, worktree, status } = member;
  const own = blocked.filter(({ askerId }) => askerId === agentId);
  const waitingOn = [...new Set([...own.map(({ askee }) => askee), ...part.waits.flatMap(({ on }) => on)])];
  const began = [...own.map((wait) => askedAt(store, wait)), ...part.waits.map(({ since }) => since)];
  const stalled = status === 'idle' && session && isStalled(store, session);
  const context = session && contextOf(session, worktree);
  const unread = agentId === undefined ? undefined : unreadCounts(store, agentId);
  const busy = began.length > 0 && status !== 'permission' ? 'waiting' : status;
  return {
    name,
    harness,
    project,
    ...workOf(store, member),
    status: stalled ? 'stalled' : busy,
    statusSince: busy === 'waiting' ? Math.min(...began) : member.statusSince,
    awaiting: member.awaiting,
    waitingOn,
    waitingFor: part.waits.map(awaitedText),
    holding: part.holds.map(heldText),
    contextPercent: context?.percent ?? null,
    cacheWarmUntil: context?.cache?.lifetime ? context.at + context.cache.lifetime : null,
    unread: unread ? unread.inbox + unread.channels : null,
    mutedUntil: mutedUntil(session),
    pane: paneOf(session),
  };
}

function askedAt(store: Store, { questionId }: Wait): number {
  return store.count('SELECT sent_at FROM messages WHERE id = ?', questionId);
}
