import { focusOf, setFocus } from '../../sessions/agents/agents.js';
import { checkedName } from '../../sessions/agents/names.js';
import type { CommonOptions } from '../options.js';
import { report } from '../output/report.js';
import { withAgent } from '../with-agent.js';

interface Options extends CommonOptions {
  readonly clear?: boolean;
}

export default function focus(words: string[], options: Options): Promise<void> {
  const added = words.flatMap((word) => word.trim().split(/[\s,]+/)).map((word) => checkedName('focus word', word));
  return withAgent(options, (store, me) => {
    const all = [...new Set([...(options.clear ? [] : focusOf(store, me.id)), ...added])];
    setFocus(store, me.id, all);
    return report(
      options,
      { agentId: me.name, focus: all },
      () => `Focus of ${me.name}: ${all.join(', ') || '(none)'}`,
    );
  });
}
