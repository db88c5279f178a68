import { messageOf } from '../../../streams/format.js';
import { sessionlessEnvironment } from '../../harnesses/index.js';
import { agentById } from '../../sessions/agents/agents.js';
import { renewOwnLauncher } from '../../setup/launcher.js';
import { Store } from '../../store/store.js';
import { logFailure } from '../../system/failure-log.js';
import { watchProject } from '../../watcher/project.js';
import { STORE_TIMEOUT } from '../../watcher/workspace.js';

export default async function watcher([subject = '']: string[]): Promise<void> {
  // Its stderr leads nowhere.
  const log = (error: unknown): void => void logFailure('watcher', messageOf(error));
  process.once('uncaughtExceptionMonitor', log);
  try {
    const store = new Store({ timeout: STORE_TIMEOUT });
    // A watcher of release 1 that steps aside names its agent instead, and hands on that session's variables.
    const project = /^\d+$/.test(subject) ? agentById(store, Number(subject)).project : subject;
    const kept = sessionlessEnvironment();
    for (const name of Object.keys(process.env)) if (!(name in kept)) delete process.env[name];
    await Promise.all([Promise.resolve().then(renewOwnLauncher).catch(log), project && watchProject(store, project)]);
    store.close();
  } catch (error) {
    log(error);
  }
}
