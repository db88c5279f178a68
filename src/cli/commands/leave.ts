import { subscriptionsOf } from '../../mail/channels.js';
import type { CommonOptions } from '../options.js';
import { report } from '../output/report.js';
import { unsubscribe } from '../subscription.js';
import { withAgent } from '../with-agent.js';

export default function leave([channel = '']: string[], options: CommonOptions): Promise<void> {
  return withAgent(options, (store, me) => {
    const outcome = unsubscribe(store, me, channel);
    return report(options, { agentId: me.name, subscriptions: subscriptionsOf(store, me.id) }, () => outcome);
  });
}
