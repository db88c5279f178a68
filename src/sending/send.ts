import { messageOf } from '../../streams/format.js';
import { bodyOf, OPEN, publicId } from '../../streams/message.js';
import { type Agent, nameFrom, uniqueName } from '../agents/agents.js';
import { mutedUntil } from '../agents/mute.js';
import { isPerson } from '../agents/person.js';
import { isBudgetSpent, isWakeFailing } from '../agents/policy.js';
import { oncePerAgent, type Presence, presences } from '../agents/presence.js';
import { holdingLimit } from '../agents/usage-limits.js';
import { isUserTerminal } from '../agents/user-terminal.js';
import { clientNamed } from '../clients/index.js';
import { logFailure } from '../host/failure-log.js';
import type { Host } from '../host/host.js';
import { isReachable, machineNamed, marksOf } from '../machines/machines.js';
import { isSameProject } from '../machines/marks.js';
import {
  assertLinked,
  liveRemoteAgents,
  type RemoteAgent,
  remoteAgentOf,
  remoteSubscribers,
} from '../machines/remote-agents.js';
import type { Address } from '../mail/address.js';
import { deliverToOpen, listenersOf } from '../mail/channels.js';
import type { Draft } from '../mail/draft.js';
import { type NewMessage, storeMessage } from '../mail/messages.js';
import { noteNotification } from '../notify/notifications.js';
import { cannotWake } from '../sessions/out-of-reach.js';
import { isTalkHeld, wakeIfDue } from '../sessions/wakes.js';
import { ring } from '../store/bells.js';
import { heldLease, watcherOf } from '../store/leases.js';
import type { Store } from '../store/store.js';
import { InputError } from '../system/errors.js';
import { senderProjectToShow } from './sender-project.js';

/** What will happen to a message that is now on disk. */
export interface Receipt {
  readonly id: string;
  readonly channel: string | null;
  readonly project: string | null;
  /** Present if it went to one project's #open: that project. */
  readonly scope?: string;
  /** Those who get it: all that are live, and up to 20 that are not. */
  readonly recipients: readonly Recipient[];
  readonly recipientCount: number;
}

export interface Recipient {
  readonly name: string;
  readonly live: boolean;
  /** It has been woken too often with no human prompt, so the message waits for its next turn. */
  readonly wakeBudgetSpent: boolean;
  /** Present if the budget is spent because it has answered several wakes with nothing but mail. */
  readonly onlyTalks?: true;
  /** Present if its last wake brought no turn. */
  readonly wakeFailing?: true;
  /** Present if it is idle in a client that cannot be woken. */
  readonly cannotWake?: true;
  /** Present while it is muted: the message waits until then. */
  readonly mutedUntil?: number;
  /** Present while a usage limit keeps it from being woken, with the reset where that is known. */
  readonly atLimit?: true;
  readonly limitUntil?: number;
  /** Present if it is on another machine. */
  readonly machine?: string;
  /** Present if that machine is silent: the message waits here until it is back. */
  readonly unreachable?: true;
  /** Present if it is the user, on another machine. */
  readonly person?: true;
}

export interface SendOptions extends Pick<NewMessage, 'replyTo' | 'origin'> {
  /** A program's words never get the user's frame, whoever runs it. */
  readonly byProgram?: boolean;
  /** The project that it is sent in. By default, the sender's own. */
  readonly project?: string | null;
  /** For a sender on another machine whose project has no clone here, the name of that project. */
  readonly foreignProject?: string;
  /** Runs in the same transaction, with the new message's id. */
  readonly along?: (id: number) => void;
}

const MAX_OFFLINE_NAMED = 20;

/** The sender of attend's own reports. No agent can have its name. */
export const ATTEND = { id: null, name: 'attend' } as const;

type Sender = Agent | typeof ATTEND;

export function send(store: Store, from: Sender, address: Address, draft: Draft, options: SendOptions = {}): Receipt {
  const { agent, project = null, channel = null } = address as { agent?: Agent; project?: string; channel?: string };
  const scope = ('scope' in address && address.scope) || null;
  if (agent?.id === from.id)
    throw new InputError(`you are ${from.name}, and senders do not receive their own messages`);
  if (agent) assertLinked(store, agent);
  const { host } = store;
  const { origin, replyTo } = options;
  const remote = origin ? [] : remoteRecipients(store, address);
  const among = { agentId: agent?.id, project: project ?? undefined };
  const others = (): Presence[] =>
    agent?.machine ? [] : presences(store, among).filter((presence) => presence.agent.id !== from.id);
  // Every writer waits while the lock is held. Only for a project does it matter who is live at that very moment.
  const seen = project ? undefined : others();
  const fromUser = !options.byProgram && from.id !== null && isUserTerminal(store, from);

  const senderProject = options.project ?? (from.id === null ? null : from.project);
  const fromProject = options.foreignProject ?? senderProjectToShow(store, from, senderProject, address);
  // Its readers must be able to write back to the name that they are shown.
  const sender = fromProject && from.id !== null ? { id: from.id, name: uniqueName(store, from) } : from;
  const to = agent ? nameFrom(store, agent, senderProject) : null;

  const { receipt, reached } = store.writeDurably(() => {
    const everywhere = seen ?? others();
    const live = oncePerAgent(everywhere);
    const liveIds = live.map((presence) => presence.agent.id);
    const waiting = !!project && everywhere.every((presence) => isOnlooker(host, presence));
    const route = { from: sender, senderProject, fromProject, to, project, channel, scope };
    const message = { ...draft, ...route, waiting, fromUser, replyTo, origin };
    const inProject = project ? live.map((presence) => presence.agent) : [];
    const addressees = agent ? [agent] : inProject;
    const addresseeIds = addressees.map(({ id }) => id);
    const id = storeMessage(store, message, addresseeIds);
    options.along?.(id);
    if (agent && from.id !== null && isPerson(host, agent) && !draft.fyi)
      noteNotification(store, { agentId: from.id, kind: 'mail', episode: id, text: bodyOf(draft) });

    const delivered = scope ? deliverToOpen(store, { id, senderId: from.id, scope }, everywhere) : addressees;
    const local = agent?.machine ? [] : delivered;
    const { named, count } =
      channel && !scope
        ? listenersOf(store, channel, from.id, liveIds, MAX_OFFLINE_NAMED)
        : { named: local, count: local.length };
    // Nobody reads the receipt for mail from another machine, and describing a recipient reads its client's files.
    const described = (origin ? [] : named).map((one) =>
      describe(store, { id: one.id, name: nameFrom(store, one, senderProject) }, live),
    );
    const all = [...described, ...remote];
    const offline = all.filter((one) => !one.live).slice(0, MAX_OFFLINE_NAMED);
    const recipients = [...all.filter((one) => one.live), ...offline];
    return {
      receipt: {
        id: publicId({ id, channel }),
        channel,
        project,
        ...(scope && { scope }),
        recipients,
        recipientCount: count + remote.length,
      },
      reached: live.filter((presence) => named.some(({ id }) => id === presence.agent.id)),
    };
  });
  store.afterCommit(() => {
    ring(host, 'mail');
    if (!draft.fyi && channel !== OPEN) for (const presence of reached) wake(store, presence);
  });
  return receipt;
}

/** A headless run and a person's `attend run` see a project's mail, but it still waits for an agent that stays. */
const isOnlooker = (host: Host, { agent, session }: Presence): boolean =>
  session ? session.headless === 1 : isPerson(host, agent);

/** The message is on disk, so a wake that fails must not fail the send. */
function wake(store: Store, { agent, project, session }: Presence): void {
  if (!session) return;
  const { host } = store;
  try {
    // A client's own command is slow, and a sandbox may refuse it, so that is left to a watcher if there is one.
    const needsCommand = clientNamed(session.harness)?.waking?.command;
    if (needsCommand && heldLease(store, watcherOf(host, project, session.process))) ring(host, 'wake', project);
    else wakeIfDue(store, agent.id);
  } catch (error) {
    logFailure(host, 'wake', messageOf(error));
  }
}

function describe(store: Store, { id, name }: Pick<Agent, 'id' | 'name'>, live: readonly Presence[]): Recipient {
  const presence = live.find(({ agent }) => agent.id === id);
  if (!presence?.session) return { name, live: !!presence, wakeBudgetSpent: false };
  const { session, agent } = presence;
  const { host } = store;
  const now = host.now();
  const onlyTalks = isTalkHeld(store, session);
  const until = mutedUntil(session, now);
  const limit = holdingLimit(store, session);
  return {
    name,
    live: true,
    wakeBudgetSpent: onlyTalks || isBudgetSpent(session, now),
    ...(onlyTalks && { onlyTalks }),
    ...(isWakeFailing(session, now) && { wakeFailing: true }),
    ...(cannotWake(host, session, agent.project) && { cannotWake: true }),
    ...(until && { mutedUntil: until }),
    ...(limit && { atLimit: true, limitUntil: limit.resetsAt ?? undefined }),
  };
}

/** Those on other machines who will get a message, as far as is known here. */
function remoteRecipients(store: Store, address: Address): Recipient[] {
  return addressed(store, address).map(({ name, machine, isPerson, isReachable, state: lastKnown }) => {
    const state = isReachable ? lastKnown : null;
    return {
      name,
      live: !!state,
      wakeBudgetSpent: !!state?.wakeBudgetSpent,
      ...(state?.wakeFailing && { wakeFailing: true }),
      ...(state?.cannotWake && { cannotWake: true }),
      ...(state?.mutedUntil && state.mutedUntil > store.host.now() && { mutedUntil: state.mutedUntil }),
      ...(state?.atLimit && { atLimit: true, limitUntil: state.limitUntil ?? undefined }),
      machine,
      ...(isPerson && { person: true }),
      ...(!isReachable && { unreachable: true }),
    };
  });
}

type Addressee = Pick<RemoteAgent, 'name' | 'machine' | 'isReachable' | 'isPerson' | 'state'>;

function addressed(store: Store, address: Address): Addressee[] {
  if ('channel' in address) {
    const { channel, scope } = address;
    const subscribers = remoteSubscribers(store, channel);
    return scope ? subscribers.filter(({ marks }) => isSameProject(marksOf(store, scope), marks)) : subscribers;
  }
  if ('project' in address) return remoteMembers(store, marksOf(store, address.project));
  const { name, machine } = address.agent;
  if (!machine) return [];
  const remote = remoteAgentOf(store, address.agent);
  if (remote) return [remote];
  const known = machineNamed(store, machine);
  return [{ name, machine, isReachable: !!known && isReachable(store.host, known), isPerson: false, state: null }];
}

export function remoteMembers(store: Store, marks: string): RemoteAgent[] {
  return liveRemoteAgents(store).filter((agent) => isSameProject(marks, agent.marks));
}
