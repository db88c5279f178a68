import type { Installable } from '../harnesses/harness.js';
import type { Place } from '../system/place.js';
import { setting } from './read-setting.js';

/** The settings file that turns attend's plugin on for this client here. */
export function pluginEnabledIn({ setup }: Installable, { worktree }: Place): string | undefined {
  try {
    return setup.plugin?.({ folder: setup.folder(), worktree, setting });
  } catch {
    // The client cannot read those settings either, and doctor has a check for them.
    return undefined;
  }
}
