import { oneLine } from '../../../operators/text.js';
import { presences } from '../../agents/presence.js';
import { isHeldUp, NO_STOP, stopOf } from '../../agents/reasons.js';
import { stopText } from '../../agents/stop-text.js';
import { diedInTurn } from '../../sessions/deaths.js';
import { projectOf } from '../../sessions/identify.js';
import { agentToAwait, awaitTurnEnd } from '../../sharing/waits/turn-end.js';
import { type Command, durationOf, timeoutOf } from '../command.js';
import { withAgent } from '../with-agent.js';

export const wait: Command<{ wait?: string }> = {
  usage: 'wait <name> [duration]',
  summary: 'block until an agent has ended its turn or its session',
  examples: ['attend wait api 30m'],
  fields: '`name`, `status` (`idle` or `ended`), `reason`, `lastWords`, `limitUntil`, `unfinished`',
  manual: 'sharing.md#waiting-for-an-agent',
  choices: 'agents',
  options: { '--wait <time>': 'the same as the duration' },
  details: 'It exits 3 after the duration (default 10m), if the turn failed, or if waits form a cycle.',
  preapproved: true,
  quick: true,
  run({ host, report, giveUp }, [name = '', duration], options) {
    const timeout = timeoutOf(durationOf(duration, '--wait', options.wait) ?? '10m', 'wait');
    return withAgent(host, options, async (store, me) => {
      const other = agentToAwait(store, name, projectOf(store, me));
      const outcome = await awaitTurnEnd(store, me, other, { timeout });
      if ('reason' in outcome) {
        const detail = outcome.reason === 'timeout' ? `${other.name} did not end its turn in time` : outcome.detail;
        return giveUp(outcome.reason, detail);
      }
      const [presence] = outcome.value === 'idle' ? presences(store, { agentId: other.id }) : [];
      const stop = presence ? stopOf(store, presence) : NO_STOP;
      const result = { name: other.name, status: outcome.value, ...stop };
      if (outcome.value === 'ended' && diedInTurn(store, other.id))
        return giveUp('error', `${other.name} died in the middle of a turn`, { ...result, reason: 'error' });
      const why = oneLine(stopText(stop, host.now()));
      if (stop.reason === 'limit' || stop.reason === 'error')
        return giveUp(stop.reason, `${other.name} ${why}`, result);
      const ended = `${other.name} has ended its ${outcome.value === 'idle' ? 'turn' : 'session'}`;
      await report(result, isHeldUp(stop.reason) ? `${ended}, and ${why}` : `${ended}.`);
      return 0;
    });
  },
};
