import { someOf } from '../../../streams/format.js';
import { remoteChannels } from '../../link/peers.js';
import { allChannels, subscriptionsOf } from '../../mail/channels.js';
import type { CommonOptions } from '../options.js';
import { report } from '../output/report.js';
import { table } from '../output/table.js';
import { withAgent } from '../with-agent.js';

export default function channels(_args: string[], options: CommonOptions): Promise<void> {
  return withAgent(options, (store, me) => {
    const mine = subscriptionsOf(store, me.id);
    const known = [...allChannels(store), ...remoteChannels(store)];
    const all = [...new Set(known.map(({ name }) => name))].sort().map((name) => ({
      name,
      subscribers: known.flatMap((channel) => (channel.name === name ? channel.subscribers : [])),
      joined: mine.includes(name),
    }));
    const rows = all.map(({ name, joined, subscribers }) => [
      `#${name}`,
      joined ? 'yes' : 'no',
      someOf(subscribers, 8),
    ]);
    return report(options, { agentId: me.name, channels: all }, () =>
      table(['Channel', 'Joined', 'Subscribers'], rows),
    );
  });
}
