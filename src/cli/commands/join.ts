import { subscriptionsOf } from '../../mail/channels.js';
import type { CommonOptions } from '../options.js';
import { report } from '../output/report.js';
import { subscribe } from '../subscription.js';
import { withAgent } from '../with-agent.js';

export default function join([channel = '']: string[], options: CommonOptions): Promise<void> {
  return withAgent(options, (store, me) => {
    const outcome = subscribe(store, me, channel);
    return report(options, { agentId: me.name, subscriptions: subscriptionsOf(store, me.id) }, () => outcome);
  });
}
