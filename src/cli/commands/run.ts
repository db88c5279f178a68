import { takeUntil, tap } from 'rxjs';
import { loadConfig } from '../../config/load.js';
import { prioritySink } from '../../library/console-sink.js';
import { agentById } from '../../sessions/agents/agents.js';
import { currentFolder } from '../../system/current-folder.js';
import { installedBuild } from '../../system/installation.js';
import { diagnose } from '../../system/output.js';
import { withTilde } from '../../system/paths.js';
import { locate } from '../../system/place.js';
import { untilStopped } from '../../system/processes/until-stopped.js';
import { storedJournal } from '../../watcher/journal.js';
import { upgrades, whileInPost } from '../../watcher/lease.js';
import { view } from '../../watcher/view.js';
import { openWorkspace } from '../../watcher/workspace.js';
import { hintAtKnownName } from '../hints.js';
import type { CommonOptions } from '../options.js';
import { withStore } from '../with-agent.js';

interface Options extends CommonOptions {
  readonly focus?: string[];
}

export default async function run(_args: string[], { agent, json, focus }: Options): Promise<void> {
  const build = installedBuild();
  // A mistake that is there at the start is refused, where a later one is only told.
  await loadConfig(locate(currentFolder()));
  await withStore((store) => hintAtKnownName(store, agent));
  const workspace = openWorkspace({ agent });

  function onReady(sensors: readonly string[]): void {
    const { name } = agentById(workspace.store, workspace.agentId);
    diagnose(`watching ${withTilde(workspace.worktree)} as ${name}, with ${sensors.join(', ') || 'no sensors'}`);
  }

  const lines = view(workspace, { focus, onReady, onConfigProblem: diagnose }).pipe(
    prioritySink({ json }),
    tap(storedJournal(workspace, { resume: true }).delivered),
    whileInPost(workspace),
    takeUntil(
      upgrades(workspace, build).pipe(
        tap(() => diagnose('attend has been upgraded or removed, so this watcher ends: start it again')),
      ),
    ),
  );
  try {
    await untilStopped(lines);
  } finally {
    workspace.unsubscribe();
  }
}
