import { DEFAULT_PORT_NAME, portFor } from '../../sharing/ports.js';
import { currentFolder } from '../../system/current-folder.js';
import { locate } from '../../system/place.js';
import type { CommonOptions } from '../options.js';
import { report } from '../output/report.js';
import { withAgent } from '../with-agent.js';

export default function port([name = DEFAULT_PORT_NAME]: string[], options: CommonOptions): Promise<void> {
  return withAgent(options, async (store, me) => {
    const place = locate(currentFolder());
    const port = await portFor(store, me, place, name);
    await report(options, { name, port, worktree: place.worktree }, () => `${port}`);
  });
}
