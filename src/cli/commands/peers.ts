import { linkState } from '../../link/machine-status.js';
import { type RemotePeer, remotePeers } from '../../link/peers.js';
import { awaitRelay } from '../../link/settling.js';
import { linkTroubles } from '../../link/troubles.js';
import { type Work, workOf } from '../../sessions/agents/work.js';
import { fleet, type Member } from '../../sessions/fleet.js';
import { mutedFor, mutedUntil } from '../../sessions/mute.js';
import type { Store } from '../../store/store.js';
import { withTilde } from '../../system/paths.js';
import type { CommonOptions } from '../options.js';
import { report } from '../output/report.js';
import { table } from '../output/table.js';
import { withAgent } from '../with-agent.js';

interface Peer extends Work, Pick<RemotePeer, 'name' | 'harness' | 'project' | 'worktree' | 'status' | 'mutedUntil'> {
  /** Null on this one. */
  readonly machine: string | null;
  /** Whether mail gets to it now. */
  readonly reachable: boolean;
}

const HEAD = ['Agent', 'Client', 'Folder', 'Branch', 'Status', 'Doing', 'Last edited'];

export default function peers(_args: string[], options: CommonOptions): Promise<void> {
  return withAgent(options, async (store, me) => {
    await awaitRelay(store);
    const here = fleet(store).filter(({ agentId }) => agentId !== me.id);
    const others = [...here.map((member) => localPeer(store, member)), ...remotePeers(store).map(remotePeer)];
    const link = linkState(store);
    return report(options, { peers: others, link }, () => [
      others.length > 0 ? table(HEAD, others.map(cells)) : 'No other agent is live.',
      ...linkTroubles(link, Date.now()).map((line) => `${line}.`),
    ]);
  });
}

function localPeer(store: Store, { name, harness, project, worktree, status, agentId, session }: Member): Peer {
  return {
    ...{ name, machine: null, harness, project, worktree, status, reachable: agentId !== undefined },
    ...workOf(store, { agentId, worktree }),
    mutedUntil: mutedUntil(session),
  };
}

function remotePeer(peer: RemotePeer): Peer {
  const { name, machine, harness, project, worktree, status, doing, branch, files, mutedUntil } = peer;
  const reachable = status !== 'unreachable';
  return { name, machine, harness, project, worktree, status, reachable, doing, branch, files, mutedUntil };
}

function cells({
  name,
  machine,
  harness,
  worktree,
  status,
  reachable,
  branch,
  doing,
  files,
  mutedUntil,
}: Peer): string[] {
  const note = mutedUntil ? mutedFor(mutedUntil) : !reachable && !machine && 'without attend: gets no mail';
  return [
    name,
    harness ?? '-',
    machine ? worktree : withTilde(worktree),
    branch ?? '-',
    note ? `${status} (${note})` : status,
    doing ?? '-',
    files.join(', ') || '-',
  ];
}
