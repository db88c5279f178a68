import { writeLauncher } from '../../setup/launcher.js';

/** The Claude Code plugin calls this by name, and is updated apart from attend. */
export default async function launcher(): Promise<void> {
  writeLauncher();
}
