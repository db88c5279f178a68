import type { Host } from '../../host/host.js';
import { launcherPid } from '../../host/stamps.js';
import type { Client } from '../client.js';
import { headlessByFlags } from '../headless.js';
import { exceptForVsCode } from '../vscode.js';
import { answer, EVENT_KINDS, read } from './payload.js';
import { preapprove } from './preapproval.js';
import { setup } from './settings.js';
import { endingOf, outdatesUsage, status } from './status.js';
import { isClosed, outcomeOf, usage } from './transcript.js';

export const isHeadless = headlessByFlags(/(^|\/)copilot$/, /^--(acp|server|headless|stdio)$/);

const runsOnce = (host: Host, pid: number): boolean =>
  isHeadless(host.processes.commandLineOf(pid), host.processes.isRedirected(pid));

/** Set for the waiter, which runs under the extension's process and not the client's. */
const extensionHost = (host: Host): number | undefined => Number(host.env.COPILOT_EXTENSION_PARENT_PID) || undefined;

export const copilot: Client = {
  name: 'copilot',
  title: 'Copilot CLI',
  setup,
  eventKinds: EVENT_KINDS,
  wakesAfterBackground: true,
  processNames: ['copilot'],
  variables: [
    'COPILOT_HOME',
    'COPILOT_CLI',
    'COPILOT_AGENT_SESSION_ID',
    'COPILOT_EXTENSION_PARENT_PID',
    'ATTEND_HOOK_EVENT',
  ],
  readsInHooks: ['CLAUDE_CODE_SESSION_ID'],
  commandVariables: ['COPILOT_CLI', 'COPILOT_AGENT_SESSION_ID'],
  read: exceptForVsCode(read),
  answer,
  preapprove: (host, payload) => preapprove(payload, () => host.processes.commandLineOf(launcherPid(host))),
  // Of several prompt hooks, it keeps only the last one's context.
  deafAtPrompt: true,
  subagentsHaveIds: true,
  marks(host) {
    const sessionId = host.env.COPILOT_AGENT_SESSION_ID;
    const pid = extensionHost(host);
    return sessionId || pid ? { sessionId, pid } : undefined;
  },
  isHeadless: runsOnce,
  isClosed,
  outcomeOf,
  status,
  endingOf,
  outdatesUsage,
  commandMark: ({ sessionId }) => `COPILOT_AGENT_SESSION_ID=${sessionId}`,
  waking: { optional: true, mayWait: (host) => !runsOnce(host, extensionHost(host) ?? 0) },
  usage,
};
