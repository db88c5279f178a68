import { currentFolder } from '../../system/current-folder.js';
import { openWorkspace } from '../../watcher/workspace.js';
import { hintAtKnownName } from '../hints.js';
import { type CommonOptions, choiceOf } from '../options.js';
import { list } from '../sensors/list.js';
import { test } from '../sensors/test.js';
import { withStore } from '../with-agent.js';

export default async function sensors([action = 'list', name]: string[], options: CommonOptions): Promise<number> {
  const act = choiceOf('action', action, { list, test });
  await withStore((store) => hintAtKnownName(store, options.agent));
  const workspace = openWorkspace({ ...options, cwd: currentFolder() });
  try {
    return await act(workspace, name, options);
  } finally {
    workspace.unsubscribe();
  }
}
