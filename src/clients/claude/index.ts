import type { Client } from '../client.js';
import { commonAnswer } from '../hook-event.js';
import { variablesOf } from '../session.js';
import { exceptForVsCode } from '../vscode.js';
import { isHeadless, mayLackWaiter, mayWait } from './attendance.js';
import { EVENT_KINDS, read } from './payload.js';
import { claudeFolder } from './registry.js';
import { setup } from './settings.js';
import { endingOf, outdatesUsage, status, statusFile } from './status.js';
import { succeeded, usage, usageSince } from './transcript.js';
import { compactionPoints } from './window.js';

export const claude: Client = {
  name: 'claude',
  title: 'Claude Code',
  setup,
  eventKinds: EVENT_KINDS,
  processNames: ['claude'],
  variables: [
    'CLAUDECODE',
    'CLAUDE_PID',
    'CLAUDE_CODE_SESSION_ID',
    'CLAUDE_CODE_SESSION_ATTENDED',
    'CLAUDE_CODE_ENTRYPOINT',
    'CLAUDE_PROJECT_DIR',
    'CLAUDE_CONFIG_DIR',
    'CLAUDE_CODE_AUTO_COMPACT_WINDOW',
    'CLAUDE_CODE_MAX_OUTPUT_TOKENS',
    'CLAUDE_AUTOCOMPACT_PCT_OVERRIDE',
    'DISABLE_COMPACT',
    'DISABLE_AUTO_COMPACT',
  ],
  readsInHooks: ['COPILOT_CLI'],
  commandVariables: ['CLAUDECODE'],
  sandboxVariables: ['SANDBOX_RUNTIME'],
  read: exceptForVsCode(read),
  answer: (answer, event) => ({ ...commonAnswer(answer, event), terminalSequence: answer.terminalSequence }),
  refusesStaleEdits: true,
  wakesAfterBackground: true,
  terminalEvents: ['prompt', 'tools', 'stop'],
  marks(host) {
    const { CLAUDE_CODE_SESSION_ID: sessionId, CLAUDE_PID: pid } = host.env;
    return sessionId || pid ? { sessionId, pid: Number(pid) || undefined } : undefined;
  },
  status,
  endingOf,
  outdatesUsage,
  statusFile,
  statusLag: 10_000,
  accessFix(host, folder) {
    if (!host.env.CLAUDECODE) return undefined;
    return `make ${folder} writable; if Claude Code's sandbox is on, the user can do that with attend init claude`;
  },
  isHeadless,
  succeeded,
  waking: {
    mayWait,
    mayLackWaiter: (session, host) => mayLackWaiter(variablesOf(host, session)),
    // After eight quick wakes it takes no more until the user speaks, and runs no hook that could arm a waiter.
    pace: { rings: 6, within: 15_000 },
  },
  usage,
  accountOf: (session, host) => claudeFolder(host, variablesOf(host, session)),
  resumesAfterLimit: true,
  usageSince,
  compactionPoints,
};
