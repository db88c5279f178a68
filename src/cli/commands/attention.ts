import { resultOf } from '../../mail/attention.js';
import { isPerson } from '../../sessions/agents/identity.js';
import { sessionOf } from '../../sessions/sessions.js';
import { locate } from '../../system/place.js';
import { report } from '../output/report.js';
import { type AttentionOptions, showAttention } from '../output/show-attention.js';
import { subscribe, unsubscribe } from '../subscription.js';
import { withAgent } from '../with-agent.js';

interface Options extends AttentionOptions {
  readonly subscribe?: string[];
  readonly unsubscribe?: string[];
}

export default function attention(_args: string[], options: Options): Promise<void> {
  return withAgent(options, (store, me) => {
    const changes = [
      ...(options.subscribe ?? []).map((channel) => subscribe(store, me, channel)),
      ...(options.unsubscribe ?? []).map((channel) => unsubscribe(store, me, channel)),
    ];
    if (changes.length > 0) return report(options, resultOf(store, me, [], options.peek ?? false), () => changes);
    // For an agent without hooks this call is how it starts. The person must not take mail that waits for an agent.
    const starts = !isPerson(me) && !sessionOf(store, me.id);
    return showAttention(store, me, options, starts ? locate(process.cwd()) : undefined);
  });
}
