import { HOUR } from '../../../streams/sensor.js';
import { commandLineOf } from '../../system/processes/command-line.js';
import type { Harness } from '../harness.js';
import { isHeadless } from './headless.js';
import { answer, MOMENTS, read } from './payload.js';
import { setup } from './settings.js';

export const opencode: Harness = {
  name: 'opencode',
  title: 'OpenCode',
  setup,
  moments: MOMENTS,
  variables: /^OPENCODE(_PID|_SESSION_ID)?$/,
  read,
  answer,
  marks() {
    // The plugin sets the id, for hooks and commands alike.
    const { OPENCODE_SESSION_ID: sessionId, OPENCODE_PID: pid } = process.env;
    return sessionId ? { sessionId, pid: Number(pid) || undefined } : undefined;
  },
  isHeadless: (pid) => isHeadless(commandLineOf(pid)),
  idleLimit: 12 * HOUR,
  commandMark: ({ sessionId }) => `OPENCODE_SESSION_ID=${sessionId}`,
  doorbell: { mayWait: () => true },
};
