import { fleet } from '../../sessions/fleet.js';
import { mutedFor, mutedUntil } from '../../sessions/mute.js';
import { workOf } from '../../sessions/work.js';
import { withTilde } from '../../system/paths.js';
import type { CommonOptions } from '../options.js';
import { report } from '../report.js';
import { table } from '../table.js';
import { withAgent } from '../with-agent.js';

export default function peers(_args: string[], options: CommonOptions): Promise<void> {
  return withAgent(options, (store, me) => {
    const others = fleet(store)
      .filter(({ agentId }) => agentId !== me.id)
      .map(({ name, harness, project, worktree, status, agentId, session }) => ({
        name,
        harness,
        project,
        worktree,
        status,
        reachable: agentId !== undefined,
        ...workOf(store, { agentId, worktree }),
        mutedUntil: mutedUntil(session),
      }));
    const rows = others.map(
      ({ name, harness, worktree, status, reachable, branch, doing, files, mutedUntil: until }) => [
        name,
        harness ?? '-',
        withTilde(worktree),
        branch ?? '-',
        reachable ? status + (until ? ` (${mutedFor(until)})` : '') : `${status} (without attend: gets no mail)`,
        doing ?? '-',
        files.join(', ') || '-',
      ],
    );
    return report(options, { peers: others }, () =>
      rows.length > 0
        ? table(['Agent', 'Client', 'Folder', 'Branch', 'Status', 'Doing', 'Last edited'], rows)
        : 'No other agent is live.',
    );
  });
}
