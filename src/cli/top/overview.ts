import { basename } from 'node:path';
import { head } from '../../../operators/text.js';
import { bodyOf } from '../../../streams/message.js';
import { MINUTE } from '../../../streams/sensor.js';
import { branchOf } from '../../git/branch.js';
import { contextOf } from '../../harnesses/context.js';
import { unreadCounts } from '../../mail/mailbox.js';
import { latestMessages } from '../../mail/messages.js';
import { type Wait, waits } from '../../mail/questions.js';
import { fleet, type Member } from '../../sessions/fleet.js';
import { isBudgetSpent, isWakeFailing } from '../../sessions/policy.js';
import { waitingFor } from '../../sessions/wakes.js';
import { latestEvents } from '../../store/journal.js';
import type { Store } from '../../store/store.js';
import { statOf } from '../../system/files.js';
import { locate } from '../../system/place.js';

export interface Row {
  readonly name: string;
  readonly harness: string | null;
  readonly project: string;
  readonly branch: string | null;
  /** `stalled` is idle with mail that would wake it, but for its budget. */
  readonly status: (typeof BY_NEED)[number];
  /** When the session began to work, to idle or to ask for permission. */
  readonly statusSince: number | null;
  readonly awaiting: Member['awaiting'];
  readonly waitingOn: readonly string[];
  readonly contextPercent: number | null;
  readonly cacheWarmUntil: number | null;
  /** Null for a session without attend. */
  readonly unread: number | null;
}

export interface Happening {
  readonly at: number;
  readonly agent: string;
  /** Where a message went; null for an event. */
  readonly to: string | null;
  readonly text: string;
}

export interface Overview {
  readonly agents: readonly Row[];
  readonly latest: readonly Happening[];
}

const BY_NEED = ['permission', 'stalled', 'idle', 'waiting', 'working', 'watching'] as const;
const MAX_HAPPENINGS = 40;
const MAX_TEXT = 400;

export const needsPerson = ({ status }: Row): boolean => status === 'permission' || status === 'stalled';

export function overview(store: Store): Overview {
  const blocked = waits(store);
  const agents = fleet(store).map((member) => rowOf(store, member, blocked));
  agents.sort((a, b) => BY_NEED.indexOf(a.status) - BY_NEED.indexOf(b.status) || (a.name < b.name ? -1 : 1));
  return {
    agents,
    latest: [...messages(store), ...events(store)].sort((a, b) => b.at - a.at).slice(0, MAX_HAPPENINGS),
  };
}

function rowOf(store: Store, member: Member, blocked: readonly Wait[]): Row {
  const { agentId, session, name, harness, project, worktree, status } = member;
  const waitingOn = blocked.filter(({ askerId }) => askerId === agentId).map(({ askee }) => askee);
  const stalled =
    status === 'idle' &&
    session &&
    (isBudgetSpent(session, Date.now()) || isWakeFailing(session, Date.now())) &&
    waitingFor(store, session.agentId).wake;
  const context = session && contextOf(session, worktree);
  const unread = agentId === undefined ? undefined : unreadCounts(store, agentId);
  const busy = waitingOn.length > 0 && status !== 'permission' ? 'waiting' : status;
  return {
    name,
    harness,
    project,
    branch: (statOf(worktree) && branchOf(locate(worktree))) ?? null,
    status: stalled ? 'stalled' : busy,
    statusSince: member.statusSince,
    awaiting: member.awaiting,
    waitingOn,
    contextPercent: context?.percent ?? null,
    cacheWarmUntil: context?.cache?.lifetime ? context.at + context.cache.lifetime : null,
    unread: unread ? unread.inbox + unread.channels : null,
  };
}

function messages(store: Store): Happening[] {
  return latestMessages(store, MAX_HAPPENINGS).map((message) => ({
    at: message.sentAt,
    agent: message.from,
    to: message.to ?? (message.channel ? `#${message.channel}` : `${basename(message.project ?? '')}/`),
    text: head(bodyOf(message), MAX_TEXT),
  }));
}

/** Every watcher near an event has a line of it. One is shown, under the name of whoever did it. */
function events(store: Store): Happening[] {
  const kept: (Happening & { readonly signed: boolean })[] = [];
  for (const entry of latestEvents(store, 10 * MAX_HAPPENINGS).reverse()) {
    const [, said = entry.text, by] = /^(.*) \(by (\S+)\)$/.exec(entry.text) ?? [];
    const text = said.replace(/\.? Use `attend show .*/, '');
    const isPersonal = entry.sensor === 'context' || entry.sensor === 'keepwarm';
    const actor = by ?? (entry.fate === 'own' || isPersonal ? entry.agent : undefined);
    const twin = kept.findLastIndex(
      (other) =>
        other.text === text && entry.at - other.at < MINUTE && (!actor || !other.signed || other.agent === actor),
    );
    const happening = { at: entry.at, agent: actor ?? `${basename(entry.worktree)}/`, to: null, text, signed: !!actor };
    if (twin < 0) kept.push(happening);
    else if (actor) kept[twin] = { ...happening, at: kept[twin]?.at ?? entry.at };
  }
  return kept.map(({ signed: _, ...happening }) => happening);
}
