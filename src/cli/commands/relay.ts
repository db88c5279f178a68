import { messageOf } from '../../../streams/format.js';
import { runRelay } from '../../relay/relay.js';
import { Store } from '../../store/store.js';
import { logFailure } from '../../system/failure-log.js';

export default async function relay(): Promise<void> {
  // Its stderr leads nowhere.
  const log = (error: unknown): void => void logFailure('relay', messageOf(error));
  process.once('uncaughtExceptionMonitor', log);
  try {
    await runRelay(new Store());
  } catch (error) {
    log(error);
  }
  // A connection that is still being made cannot be called off.
  process.exit();
}
