import { age } from '../../../streams/format.js';
import { placeOfClaims } from '../../sharing/claims/claims.js';
import { claimsIn } from '../../sharing/claims/standing.js';
import { currentFolder } from '../../system/current-folder.js';
import type { CommonOptions } from '../options.js';
import { claimItem } from '../output/claim-item.js';
import { report } from '../output/report.js';
import { table } from '../output/table.js';
import { withAgent } from '../with-agent.js';

export default function claims(_: string[], options: CommonOptions): Promise<void> {
  return withAgent(options, (store, me) => {
    const all = claimsIn(store, placeOfClaims(me, currentFolder()).project);
    const rows = all.map(({ glob, agent, until, note }) => [glob, agent, age(until - Date.now()), note ?? '']);
    return report(options, { claims: all.map(claimItem) }, () =>
      rows.length > 0 ? table(['Glob', 'Agent', 'Left', 'Note'], rows) : 'No claims',
    );
  });
}
