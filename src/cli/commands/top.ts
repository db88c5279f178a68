import { auditTime, combineLatest, firstValueFrom, interval, map, merge, startWith, throttleTime } from 'rxjs';
import { adaptivePoll } from '../../../operators/adaptive-poll.js';
import { SECOND } from '../../../streams/sensor.js';
import { OVERLAP } from '../../../streams/sensors/overlap.js';
import type { Store } from '../../store/store.js';
import { untilStopped } from '../../system/until-stopped.js';
import { doorbells } from '../../watcher/workspace.js';
import type { CommonOptions } from '../options.js';
import { overlapData } from '../overlap-text.js';
import { report } from '../report.js';
import { presentConflicts } from '../top/conflicts.js';
import { frame } from '../top/frame.js';
import { overview } from '../top/overview.js';
import { fullScreen } from '../top/terminal.js';
import { withStore } from '../with-agent.js';

export default function top(_args: string[], options: CommonOptions): Promise<void> {
  const isLive = process.stdout.isTTY && process.env.TERM !== 'dumb' && !options.json;
  return withStore((store) => (isLive ? live(store) : once(store, options)));
}

async function once(store: Store, options: CommonOptions): Promise<void> {
  const present = presentConflicts(store);
  const conflicts = await firstValueFrom(present.conflicts).finally(present.close);
  const now = overview(store);
  const screen = {
    columns: process.stdout.columns || Number(process.env.COLUMNS) || 80,
    rows: 2 * (now.agents.length + conflicts.length) + 18,
  };
  return report(options, { ...now, conflicts: conflicts.map(overlapData) }, () =>
    frame(now, conflicts, screen, Date.now()),
  );
}

function live(store: Store): Promise<void> {
  // The clock redraws every second, so the view does without file watching too.
  const bell = doorbells(() => {});
  const triggers = merge(bell('presence'), interval(10 * SECOND));
  const surveys = presentConflicts(store);
  const conflicts = surveys.conflicts.pipe(
    adaptivePoll({
      ...OVERLAP,
      changed: (now, before) => now.length !== before.length,
      triggers: triggers.pipe(auditTime(3 * SECOND)),
    }),
    startWith([]),
  );
  const overviews = merge(triggers, bell('mail'), interval(SECOND)).pipe(
    startWith(0),
    throttleTime(200, undefined, { leading: true, trailing: true }),
    map(() => overview(store)),
  );
  return untilStopped(
    combineLatest([overviews, conflicts]).pipe(
      fullScreen(([now, present], screen) => frame(now, present, screen, Date.now())),
    ),
  ).finally(surveys.close);
}
