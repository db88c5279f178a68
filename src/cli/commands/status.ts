import { messageOf } from '../../../streams/format.js';
import { review } from '../../../streams/sensors/keepwarm-state.js';
import { inThousands, percentOf } from '../../../streams/usage.js';
import { loadConfig } from '../../config/load.js';
import { cacheHistory, keepwarmOf, tellsCache } from '../../harnesses/cache-history.js';
import { contextOf } from '../../harnesses/context.js';
import { harnessNamed } from '../../harnesses/index.js';
import { unreadCounts } from '../../mail/mailbox.js';
import { mutedFor, mutedUntil } from '../../sessions/mute.js';
import { isWatched, liveSessionOf } from '../../sessions/presence.js';
import { type Session, sessionOf } from '../../sessions/sessions.js';
import { isSwitchedOff } from '../../system/off-switch.js';
import { diagnose } from '../../system/output.js';
import { locate } from '../../system/place.js';
import type { CommonOptions } from '../options.js';
import { labelled } from '../output/labelled.js';
import { report } from '../output/report.js';
import { withAgent } from '../with-agent.js';

interface Fullness {
  readonly tokens: number;
  readonly window: number;
  readonly percent: number;
}

export default function status(_args: string[], options: CommonOptions): Promise<void> {
  return withAgent(options, async (store, me) => {
    const session = liveSessionOf(store, me);
    const context = session && (await fullness(session, me.worktree ?? process.cwd()));
    const unread = unreadCounts(store, me.id);
    const watcher = isWatched(store, me);
    const keepwarm = session && tellsCache(session) ? keepwarmWord(session) : undefined;
    const muteEnd = mutedUntil(sessionOf(store, me.id));
    const data = {
      agentId: me.name,
      session: session ? { harness: session.harness, id: session.sessionId, status: session.status } : null,
      context: context ?? null,
      unread,
      watcher,
      keepwarm: keepwarm ?? null,
      mutedUntil: muteEnd,
    };
    return report(options, data, () =>
      labelled({
        Agent: me.name,
        Session: session ? `${harnessNamed(session.harness)?.title} ${session.sessionId}, ${session.status}` : 'none',
        Context: session && (context ? inWords(context) : 'not known yet'),
        Unread: unread.inbox + unread.channels > 0 ? `${unread.inbox} to you, ${unread.channels} on channels` : 'none',
        Watcher: watcher ? 'running' : 'not running',
        Keepwarm: keepwarm,
        Mute: muteEnd ? `${mutedFor(muteEnd)}; attend unmute ends that` : undefined,
        Hooks: isSwitchedOff() ? 'off here, since ATTEND_OFF is set' : undefined,
      }),
    );
  });
}

/** As the context sensor counts it. The rest of the status is still worth having where that fails. */
async function fullness(session: Session, worktree: string): Promise<Fullness | undefined> {
  try {
    const place = locate(worktree);
    const { command, window = session.contextWindow } = (await loadConfig(place)).config.sensors.context ?? {};
    const count = command
      ? await (await import('../../watcher/builtins/context-command.js')).countOnce(place)
      : contextOf({ ...session, contextWindow: window }, place.worktree);
    return count && { tokens: count.tokens, window: count.window, percent: Math.floor(percentOf(count)) };
  } catch (error) {
    diagnose(messageOf(error));
    return undefined;
  }
}

function inWords({ tokens, window, percent }: Fullness): string {
  return `${percent}% (${inThousands(tokens)} of ${inThousands(window)} tokens)`;
}

function keepwarmWord(session: Session): string {
  return review(keepwarmOf(session), cacheHistory(session), Date.now()).armed ? 'on' : 'off';
}
