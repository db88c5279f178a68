import { commandLineOf, isRedirected } from '../../system/processes/command-line.js';
import { launcherPid } from '../../system/processes/process-identity.js';
import type { Harness } from '../harness.js';
import { isHeadless } from './headless.js';
import { answer, MOMENTS, read } from './payload.js';
import { preapprove } from './preapproval.js';
import { setup } from './settings.js';
import { isClosed, status, usage } from './transcript.js';

const runsOnce = (pid: number): boolean => isHeadless(commandLineOf(pid), isRedirected(pid));

/** Set for the waiter, which runs under the extension's process and not the client's. */
const extensionHost = (): number | undefined => Number(process.env.COPILOT_EXTENSION_PARENT_PID) || undefined;

export const copilot: Harness = {
  name: 'copilot',
  title: 'Copilot CLI',
  setup,
  moments: MOMENTS,
  variables: /^(COPILOT_(HOME|CLI|AGENT_SESSION_ID|EXTENSION_PARENT_PID)|ATTEND_HOOK_EVENT)$/,
  read,
  answer,
  preapprove: (payload) => preapprove(payload, () => commandLineOf(launcherPid())),
  // Of several prompt hooks, it keeps only the last one's context.
  deafAtPrompt: true,
  subagentsHaveIds: true,
  marks() {
    const [sessionId, pid] = [process.env.COPILOT_AGENT_SESSION_ID, extensionHost()];
    return sessionId || pid ? { sessionId, pid } : undefined;
  },
  isHeadless: runsOnce,
  isClosed,
  status,
  commandMark: ({ sessionId }) => `COPILOT_AGENT_SESSION_ID=${sessionId}`,
  doorbell: { optional: true, mayWait: () => !runsOnce(extensionHost() ?? 0) },
  usage,
};
