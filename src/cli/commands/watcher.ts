import { messageOf } from '../../../streams/format.js';
import { logFailure } from '../../system/failure-log.js';
import { runDetached } from '../../watcher/detached.js';

export default function watcher([agentId]: string[]): Promise<void> {
  // Its stderr leads nowhere.
  const log = (error: unknown): void => void logFailure('watcher', messageOf(error));
  process.once('uncaughtExceptionMonitor', log);
  return runDetached(Number(agentId)).catch(log);
}
