import { Console } from 'node:console';
import { pipe, tap } from 'rxjs';
import type { Batch } from '../../../operators/observation.js';
import { loadConfig } from '../../config/load.js';
import { prioritySink } from '../../library/console-sink.js';
import { agentById } from '../../sessions/agents.js';
import { installedBuild } from '../../system/installation.js';
import { diagnose } from '../../system/output.js';
import { withTilde } from '../../system/paths.js';
import { locate } from '../../system/place.js';
import { untilStopped } from '../../system/until-stopped.js';
import { storedJournal } from '../../watcher/journal.js';
import { watcher } from '../../watcher/watcher.js';
import { openWorkspace } from '../../watcher/workspace.js';
import type { CommonOptions } from '../options.js';

interface Options extends CommonOptions {
  readonly focus?: string[];
}

export default async function run(_args: string[], { agent, json, focus }: Options): Promise<void> {
  // Each line on stdout can cost the reader a model turn, so a module sensor's console.log must not land there.
  globalThis.console = new Console(process.stderr);
  const build = installedBuild();
  const loaded = await loadConfig(locate(process.cwd()));
  const workspace = openWorkspace({ agent });

  function onReady(sensors: readonly string[]): void {
    const { name } = agentById(workspace.store, workspace.agentId);
    diagnose(`watching ${withTilde(workspace.worktree)} as ${name}, with ${sensors.join(', ') || 'no sensors'}`);
  }

  const sink = pipe(prioritySink({ json }), tap<Batch>(storedJournal(workspace, { resume: true }).delivered));
  try {
    await untilStopped(watcher(workspace, { loaded, focus, build, sink, onReady, onConfigProblem: diagnose }));
  } finally {
    workspace.unsubscribe();
  }
}
