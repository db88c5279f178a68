import { firstValueFrom, switchMap } from 'rxjs';
import { loadConfig } from '../../config/load.js';
import { isPerson } from '../../sessions/identity.js';
import { currentFolder } from '../../system/current-folder.js';
import { locate, NO_REPOSITORY } from '../../system/place.js';
import { isOurs, Surveyor } from '../../watcher/overlap/survey.js';
import type { CommonOptions } from '../options.js';
import { overlapCells, overlapData } from '../overlap-text.js';
import { report } from '../report.js';
import { table } from '../table.js';
import { withAgent } from '../with-agent.js';

export default async function overlap(_args: string[], options: CommonOptions): Promise<void> {
  const place = locate(currentFolder());
  if (!place.git) throw new Error(`${place.worktree} ${NO_REPOSITORY}, so there are no worktrees to compare`);
  const { config } = await loadConfig(place);
  return withAgent(options, async (store, me) => {
    const { project, worktree } = place;
    const of = isPerson(me) ? undefined : { of: [worktree], visitor: { ...me, home: worktree } };
    const found = await firstValueFrom(
      Surveyor.open(store, project, config.sensors.overlap).pipe(
        switchMap((surveyor) => surveyor.survey(of ?? { all: worktree })),
      ),
    );
    const overlaps = found.overlaps.filter((one) => !of || isOurs(one, { agentId: me.id, worktree }));
    const rows = overlaps.map((one) => [
      one.conflict ? 'conflict' : one.unchecked ? 'not checked' : 'clean',
      ...overlapCells(one),
    ]);
    return report(options, { overlaps: overlaps.map(overlapData) }, () =>
      rows.length > 0
        ? table(['Merge', 'File', 'Between', 'And'], rows)
        : `No two agents' worktrees have changed the same file${of ? ' of yours' : ''}.`,
    );
  });
}
