import { HOUR } from '../../../streams/sensor.js';
import { commandLineOf } from '../../system/processes/command-line.js';
import type { Harness } from '../harness.js';
import { commonAnswer, DOORBELL_TEXT } from '../hook-event.js';
import { isHeadless } from './headless.js';
import { MOMENTS, read } from './payload.js';
import { setup } from './settings.js';
import { status } from './status.js';
import { usage } from './transcript.js';

export const codex: Harness = {
  name: 'codex',
  title: 'Codex CLI',
  setup,
  moments: MOMENTS,
  variables: /^CODEX_(HOME|SESSION_ID)$/,
  read,
  answer: commonAnswer,
  marks: () => (process.env.CODEX_SESSION_ID ? { sessionId: process.env.CODEX_SESSION_ID } : undefined),
  isHeadless: (pid) => isHeadless(commandLineOf(pid)),
  idleLimit: 12 * HOUR,
  status,
  commandMark: ({ sessionId }) => `CODEX_SESSION_ID=${sessionId}`,
  doorbell: { command: ({ sessionId }) => ['codex', 'queue', '--thread', sessionId, '--message', DOORBELL_TEXT] },
  usage,
};
