import { age, someOf } from '../../../streams/format.js';
import { reapHolds } from '../../sharing/inconsistency.js';
import { locksIn } from '../../sharing/locks/list.js';
import { currentFolder } from '../../system/current-folder.js';
import { locate } from '../../system/place.js';
import type { CommonOptions } from '../options.js';
import { report } from '../output/report.js';
import { table } from '../output/table.js';
import { withStore } from '../with-agent.js';

export default function locks(_args: string[], options: CommonOptions): Promise<void> {
  const { project } = locate(currentFolder());
  return withStore((store) => {
    reapHolds(store, { kind: 'lock' });
    const all = locksIn(store, project);
    const ago = (since: number): string => age(Date.now() - since);
    const rows = all.map(({ name, user, holder, queue }) => [
      user ? `${name} (--user)` : name,
      holder?.agent ?? '',
      holder ? ago(holder.since) : '',
      holder?.command ?? '',
      someOf(
        queue.map(({ agent, since }) => `${agent} ${ago(since)}`),
        8,
      ),
    ]);
    return report(options, { project, locks: all }, () =>
      rows.length > 0 ? table(['Lock', 'Holder', 'For', 'Command', 'Waiting'], rows) : 'No locks are held.',
    );
  });
}
