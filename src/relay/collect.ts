import { randomUUID } from 'node:crypto';
import { bodyOf, publicId } from '../../streams/message.js';
import { agentById, allProjects, findAgent, listedName, projectName } from '../agents/agents.js';
import { isPerson } from '../agents/person.js';
import { noteEarlierReads, takeReads } from '../machines/arrivals.js';
import { linkedMachines, machineNamed, marksOf } from '../machines/machines.js';
import { isSameProject } from '../machines/marks.js';
import { enqueue } from '../machines/outbox.js';
import { relayState, updateRelay } from '../machines/relay-state.js';
import { identityOf, remoteAgentOf, remoteClones } from '../machines/remote-agents.js';
import { draftOf } from '../mail/draft.js';
import { endWaiting, isFyi, messageById, projectsOf, type StoredMessage } from '../mail/messages.js';
import { setRelayId, withdrawFrom } from '../mail/relayed.js';
import { ATTEND, remoteMembers, send } from '../sending/send.js';
import type { Store } from '../store/store.js';
import { type Context, refOf } from './context.js';
import type { Entry, EntryOf } from './wire.js';

// A send only stores its message, linked or not. Here that becomes entries of the outbox.

type Route = readonly [machine: string, to: EntryOf<'mail'>['to']];

type Uncollected = { id: number } & Record<'origin' | 'project' | 'scope' | 'senderProject', string | null>;

// A batch is small enough that no sender or hook waits long for the lock.
const BATCH = 100;

export async function collectMail(context: Context, onCollected?: () => void): Promise<void> {
  const { store, projectMarks } = context;
  for (;;) {
    const position = relayState(store)?.position ?? 0;
    const sql = `SELECT id, origin, project, scope, sender_project AS senderProject FROM messages
      WHERE id > ? ORDER BY id LIMIT ${BATCH}`;
    const batch = store.all<Uncollected>(sql, position);
    const last = batch.at(-1);
    const own = batch.filter(({ origin }) => origin === null);
    // Passing over a few that came from elsewhere is cheaper than noting each.
    if (!last || (own.length === 0 && batch.length < BATCH)) return;
    await projectMarks.learn(own.flatMap((one) => [one.project ?? one.scope ?? [], one.senderProject ?? []].flat()));
    store.write(() => {
      // A relay that is being replaced may have been here meanwhile.
      if (relayState(store)?.position !== position) return;
      for (const { id } of own) collect(context, id);
      updateRelay(store, { position: last.id });
    });
    onCollected?.();
    if (batch.length < BATCH) return;
  }
}

function collect(context: Context, id: number): void {
  const { store, storeId } = context;
  const message = messageById(store, id);
  // attend's own reports are about this machine.
  if (!message || message.from === ATTEND.name) return;
  const { from, senderId, sentAt, contentType, type, replyTo } = message;
  const { scope, senderProject } = projectsOf(store, id);
  const sender = findAgent(store, senderId);
  const routes = scope ? routesToOpen(store, marksOf(store, scope)) : routesOf(store, message);
  // The id is the same if the message is collected again after a crash. Its time tells it from another message with
  // the same number, in a store that was put back from a copy.
  const relayId = `${storeId}.${id}.${sentAt}`;
  const mail = {
    kind: 'mail',
    id: relayId,
    from: { name: sender ? listedName(store, sender) : from, ref: refOf(context, senderId ?? 0) },
    project: senderProject ? projectAsTold(store, senderProject) : undefined,
    sentAt,
    text: bodyOf(message),
    contentType,
    type,
    // An older release takes a project's #open for mail to that project, which would wake its agents.
    fyi: isFyi(store, id) || !!scope,
    asks: !!store.get('SELECT 1 FROM questions WHERE message_id = ?', id),
    replyTo: relayIdOf(store, replyTo),
  } as const;
  if (routes.length > 0) {
    setRelayId(store, id, relayId);
    noteEarlierReads(store, id);
  }
  for (const [machine, to] of routes) {
    if (machineNamed(store, machine))
      enqueue<Entry>(store, machine, { ...mail, to }, to.kind === 'agent' ? id : undefined);
    else bounce(store, id, machine, 'removed');
  }
  const answers = store.get('SELECT 1 FROM questions WHERE message_id = ? AND answer_id = ?', replyTo, id);
  if (!answers || !mail.replyTo || !isPerson(store.host, { name: from })) return;
  for (const { name } of linkedMachines(store))
    enqueue<Entry>(store, name, { kind: 'answered', id: `${relayId}.answers`, message: mail.replyTo });
}

function relayIdOf(store: Store, id: number | null): string | null {
  return store.get<{ id: string | null }>('SELECT relay_id AS id FROM messages WHERE messages.id = ?', id)?.id ?? null;
}

function routesOf(store: Store, { id, senderId, channel, project, to }: StoredMessage): Route[] {
  if (project) return routesToProject(store, id, marksOf(store, project));
  if (channel) return linkedMachines(store).map(({ name }) => [name, { kind: 'channel', channel }]);
  const sql = 'SELECT id FROM deliveries JOIN agents ON id = agent_id WHERE message_id = ? AND machine IS NOT NULL';
  const standInId = store.count(sql, id);
  const isToPerson = isPerson(store.host, { name: to ?? '' });
  if (!standInId) return isToPerson ? linkedMachines(store).map(({ name }) => [name, { kind: 'user' }]) : [];
  const { machine, bareName, ref } = identityOf(store, standInId);
  const listed = remoteAgentOf(store, agentById(store, standInId));
  // Of one that its machine no longer lists, the sender's own project is the best guess.
  const marks = listed?.ref === ref ? listed.marks : marksOf(store, findAgent(store, senderId)?.project ?? null);
  return [[machine, { kind: 'agent', name: bareName, ref, marks }]];
}

function routesToOpen(store: Store, marks: string): Route[] {
  return machinesWithClone(store, marks).map((name) => [name, { kind: 'project', marks, waits: false, open: true }]);
}

function machinesWithClone(store: Store, marks: string): string[] {
  const clones = remoteClones(store).filter((clone) => isSameProject(marks, clone.marks));
  return linkedMachines(store).flatMap(({ name }) => (clones.some(({ machine }) => machine === name) ? name : []));
}

/** The person may write from any folder, and one that is no project says nothing. */
function projectAsTold(store: Store, project: string): EntryOf<'mail'>['project'] {
  const marks = marksOf(store, project);
  return marks || allProjects(store).includes(project) ? { name: projectName(store, project), marks } : undefined;
}

/** It goes to every live agent. If there is none anywhere, it waits on each machine that has a clone. */
function routesToProject(store: Store, id: number, marks: string): Route[] {
  const members = remoteMembers(store, marks).filter(({ state }) => !state?.onlooker);
  if (members.some(({ isReachable }) => isReachable)) endWaiting(store, id);
  const isWaiting = store.count('SELECT waiting FROM messages WHERE id = ?', id) === 1;
  return machinesWithClone(store, marks).map((name) => {
    const waits = isWaiting || members.some(({ machine }) => machine === name);
    return [name, { kind: 'project', marks, waits }];
  });
}

export function collectReads(context: Context): void {
  const { store } = context;
  takeReads(store, ({ agentId, name, message, origin, recipient, at }) => {
    const person = isPerson(store.host, { name });
    const reader = findAgent(store, agentId);
    const by = { name: reader ? listedName(store, reader) : name, ref: refOf(context, agentId) };
    // The person has a copy of their mail on every machine, and reads it once.
    for (const machine of linkedMachines(store).filter((one) => one.name === origin || (person && recipient)))
      enqueue<Entry>(store, machine.name, { kind: 'read', id: randomUUID(), message, by, person, at });
  });
}

const REASONS = {
  unknown: 'has no such agent any more',
  invalid: 'refused it as not valid; its attend may be older',
  removed: 'was removed from the link',
};

/** Tells a message's sender that it will never arrive on that machine. */
export function bounce(store: Store, id: number, machine: string, why: keyof typeof REASONS): void {
  const message = messageById(store, id);
  withdrawFrom(store, id, machine);
  if (!message?.senderId) return;
  const text = `Your message ${publicId(message)} did not reach ${message.to ?? machine}: ${machine} ${REASONS[why]}`;
  send(store, ATTEND, { agent: agentById(store, message.senderId) }, draftOf(text, {}));
}
