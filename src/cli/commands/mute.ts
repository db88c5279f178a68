import { DAY } from '../../../streams/sensor.js';
import { type Agent, agentNamed, checkedAgentName } from '../../agents/agents.js';
import { mutedFor, mutedUntil } from '../../agents/mute.js';
import { namesWithSessions, sessionOf, updateSession } from '../../agents/sessions.js';
import { refuseRemote } from '../../machines/remote-agents.js';
import { suggestNames } from '../../mail/address.js';
import { unreadCounts } from '../../mail/mailbox.js';
import { identify } from '../../sessions/identify.js';
import { ring } from '../../store/bells.js';
import type { Store } from '../../store/store.js';
import { InputError } from '../../system/errors.js';
import { locate } from '../../system/place.js';
import { type Command, type CommonOptions, type Context, durationOf, timeOf } from '../command.js';
import { safe } from '../output/text.js';
import { withStore } from '../with-agent.js';

// The store keeps a waiting line no longer.
const LONGEST = 7 * DAY;

export const mute: Command<{ for?: string }> = {
  usage: 'mute [duration]',
  summary: "hold an agent's events, mail and wakes for a time",
  examples: ['attend mute 2h --agent api'],
  fields: '`agentId`, `mutedUntil`, `unread`',
  manual: 'fleet.md#muting-an-agent',
  options: { '--for <time>': 'the same as the duration' },
  details: `The default is 30m, and the limit 7d. What is still true arrives when it ends, and senders are told.
To run a session without attend, start its client with ATTEND_OFF=1.`,
  quick: true,
  run(context, [duration], options) {
    const text = durationOf(duration, '--for', options.for) ?? '30m';
    const hint = /^\p{L}/u.test(text) ? '; to mute another agent, use --agent NAME' : '';
    return setMute(context, options, timeOf(text, LONGEST, 'expected a time up to 7d, such as 30m or 2h', hint));
  },
};

export const unmute: Command = {
  usage: 'unmute',
  summary: 'end a mute now',
  examples: ['attend unmute --agent api'],
  fields: 'as for `mute`',
  quick: true,
  run: (context, _args, options) => setMute(context, options, null),
};

/** Mutes an agent for so many milliseconds from now, or with null ends its mute. */
function setMute({ host, report }: Context, options: CommonOptions, duration: number | null): Promise<void> {
  return withStore(host, (store) => {
    const { id, name, project } =
      options.agent === undefined ? identify(store, undefined, { looks: true }) : knownAgent(store, options.agent);
    const session = sessionOf(store, id);
    if (!session) {
      const command = duration ? 'mute' : 'unmute';
      const hint = options.agent
        ? "only a client's session can be muted"
        : 'name an agent with --agent; attend peers lists them';
      throw new InputError(`${name} has no session to ${command}: ${hint}`);
    }
    const until = duration && host.now() + duration;
    store.writeDurably(() => updateSession(store, id, { muteEndsAt: until }));
    ring(host, 'wake', project);
    const unread = unreadCounts(store, id);
    return report({ agentId: name, mutedUntil: until, unread }, () => {
      if (until)
        return safe(
          `${name} is ${mutedFor(until, host.now())}: its events, mail and wakes wait. attend unmute ends that.`,
        );
      return safe(mutedUntil(session, host.now()) ? `${name} is no longer muted.` : `${name} was not muted.`);
    });
  });
}

/** Elsewhere a new name makes a new agent. Here it can only be a slip. */
function knownAgent(store: Store, name: string): Agent {
  const agent = agentNamed(store, name, locate(store.host.cwd()).project);
  if (agent) return agent;
  checkedAgentName(name);
  refuseRemote(store, name, 'mute and unmute it there');
  const hint = suggestNames(name, namesWithSessions(store));
  throw new InputError(`no agent is named ${JSON.stringify(name)}; ${hint}`);
}
