import { head } from '../../../operators/text.js';
import { publicId } from '../../../streams/message.js';
import { agentById, uniqueName } from '../../agents/agents.js';
import { isPerson } from '../../agents/person.js';
import { isHeldUp } from '../../agents/reasons.js';
import { failingStreaks } from '../../lines/failing.js';
import { remoteAgentOf } from '../../machines/remote-agents.js';
import { backlogs, unansweredQuestions } from '../../mail/outstanding.js';
import { mayShowMailTo } from '../../mail/private-mail.js';
import type { Store } from '../../store/store.js';
import type { Selection } from '../projects.js';
import { overview } from '../top/overview.js';
import { MAX_TEXT } from './mail-sent.js';

export function waitingOnSomebody(store: Store, live: ReadonlySet<number>, shown: Selection) {
  const addressOf = (id: number): string => uniqueName(store, agentById(store, id));
  const visible = unansweredQuestions(store).filter(({ askee }) => mayShowMailTo(store, askee));
  const questions = visible.map(({ id, askedAt, askerId, askeeId, text }) => ({
    id: publicId({ id, channel: null }),
    at: askedAt,
    from: addressOf(askerId),
    to: addressOf(askeeId),
    text: head(text, MAX_TEXT),
  }));
  const isForPerson = ({ to }: { to: string }): number => Number(isPerson(store.host, { name: to }));
  const { agents, ended } = overview(store, shown);
  return {
    stopped: agents
      .filter(({ reason }) => isHeldUp(reason))
      .map(({ name, address, machine, statusSince, reason, lastWords, limitUntil, unfinished }) => {
        return { name, address, machine, since: statusSince, reason, lastWords, limitUntil, unfinished };
      }),
    died: ended
      .filter(({ died, uncommitted, questions }) => died && uncommitted + questions > 0)
      .map(({ name, address, endedAt, uncommitted, questions }) => ({
        name,
        address,
        endedAt,
        uncommitted,
        questions,
      })),
    approvals: agents
      .filter(({ status, reason }) => status === 'permission' && !reason)
      .map(({ name, address, machine, statusSince, awaiting }) => ({
        name,
        address,
        machine,
        since: statusSince,
        awaiting,
      })),
    questions: questions
      .filter(({ from, to }) => [from, to].some(shown.hasAgentNamed))
      .sort((a, b) => isForPerson(b) - isForPerson(a)),
    unread: backlogs(store)
      .filter(({ id }) => shown.hasAgentNamed(addressOf(id)))
      .map((agent) => {
        const { id, name, machine = null, unread, since } = agent;
        const remote = machine ? remoteAgentOf(store, agent) : undefined;
        return {
          name,
          address: addressOf(id),
          machine,
          count: unread,
          since,
          live: live.has(id) || (!!remote?.isReachable && !!remote.state),
        };
      }),
  };
}

export function failingIn(store: Store, shown: Selection) {
  return failingStreaks(store).flatMap(({ agentId, ...streak }) => {
    const agent = agentById(store, agentId);
    return shown.has(agent) ? { name: agent.name, address: uniqueName(store, agent), ...streak } : [];
  });
}
