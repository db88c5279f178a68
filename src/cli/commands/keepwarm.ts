import { DAY, SECOND } from '../../../streams/sensor.js';
import { arm, disarm, type KeepwarmState, review, WHY_OFF } from '../../../streams/sensors/keepwarm-state.js';
import type { Agent } from '../../agents/agents.js';
import { isWatched, liveSessionOf } from '../../agents/presence.js';
import { sessionOf, updateSession } from '../../agents/sessions.js';
import { cacheHistory, clientNamed, keepwarmOf, tellsCache } from '../../clients/index.js';
import type { Session } from '../../clients/session.js';
import { loadConfig } from '../../config/load.js';
import { ring } from '../../store/bells.js';
import type { Store } from '../../store/store.js';
import { asNumber, asSeconds } from '../../system/duration.js';
import { InputError } from '../../system/errors.js';
import { locate } from '../../system/place.js';
import { type Command, choiceOf, durationOf } from '../command.js';
import { keepwarmReport } from '../output/keepwarm-report.js';
import { withAgent } from '../with-agent.js';

const MAX_DURATION = 7 * DAY;

export const keepwarm: Command<{ for?: string }> = {
  usage: 'keepwarm [action] [duration]',
  summary: "keep an idle Claude Code session's prompt cache alive",
  examples: ['attend keepwarm on 2h'],
  fields: '`state`, `reason`, `until`, `nextWakeAt`, `warmUntil`, `costs` and more',
  manual: 'sensors.md#keepwarm',
  choices: ['on', 'off', 'status'],
  options: { '--for <time>': 'the same as the duration' },
  details: `Actions: on [6h|90m|2h30m] (default 6h), off, status (the default).
While on, a session of 50k tokens or more is woken after 50 idle minutes. Each wake costs one short turn.`,
  run({ host, report, diagnose }, [typed = 'status', argument], options) {
    const duration = durationOf(argument, '--for', options.for);
    const action = choiceOf('action', typed, { on: 'on', off: 'off', status: 'status' } as const);
    if (duration !== undefined && action !== 'on') throw new InputError(`keepwarm ${action} takes no duration`);
    const length = lengthOf(duration ?? '6h');

    return withAgent(host, { ...options, looks: true }, async (store, me) => {
      const session = sessionWithCache(store, me);
      const { config } = await loadConfig(host, locate(me.worktree ?? host.cwd()));
      const { enabled, prices } = config.sensors.keepwarm ?? {};
      if (action === 'on' && enabled === false) throw new Error('the keepwarm sensor is disabled in the config');

      const history = cacheHistory(session);
      const now = host.now();
      const present = (): KeepwarmState => review(keepwarmOf(sessionOf(store, me.id)), history, now);
      if (action !== 'status') {
        store.write(() => {
          const state = action === 'on' ? review(arm(present(), now, now + length), history, now) : disarm(present());
          updateSession(store, me.id, { keepwarm: JSON.stringify(state) });
        });
        ring(host, 'keepwarm', me.project);
      }

      const state = present();
      if (action === 'on' && state.stopped) throw new Error(`keepwarm stays off: ${WHY_OFF[state.stopped]}`);
      if (state.armed && !isWatched(store, me)) diagnose('no watcher is running to send the wakes: run attend doctor');
      const { data, lines } = keepwarmReport(state, history.at(-1), now, prices);
      return report(data, lines);
    });
  },
};

function lengthOf(duration: string): number {
  // A bare 6 would be seconds, and is more likely meant as hours.
  const seconds = typeof asNumber(duration) === 'number' ? undefined : asSeconds(duration);
  if (typeof seconds === 'number' && seconds > 0 && seconds * SECOND <= MAX_DURATION) return seconds * SECOND;
  throw new InputError(`expected a duration of up to 7d, such as 6h, 90m or 2h30m, got ${JSON.stringify(duration)}`);
}

function sessionWithCache(store: Store, me: Agent): Session {
  const session = liveSessionOf(store, me);
  const advice = 'run it inside Claude Code, or give --agent NAME';
  if (!session) throw new Error(`keepwarm needs a session, and ${me.name} has none: ${advice}`);
  if (tellsCache(session)) return session;
  const client = clientNamed(session.harness)?.title ?? session.harness;
  throw new Error(`keepwarm works only in Claude Code: ${client} does not tell how long its prompt cache lives`);
}
