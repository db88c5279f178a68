import { commandLineOf, isRedirected } from '../../system/processes/command-line.js';
import type { Harness } from '../harness.js';
import { commonAnswer } from '../hook-event.js';
import { isHeadless } from './headless.js';
import { MOMENTS, read } from './payload.js';
import { setup } from './settings.js';
import { status } from './status.js';
import { usage } from './transcript.js';

export const gemini: Harness = {
  name: 'gemini',
  title: 'Gemini CLI',
  setup,
  moments: MOMENTS,
  variables: /^GEMINI_(CLI(_HOME|_SYSTEM_(SETTINGS|DEFAULTS)_PATH)?|PROJECT_DIR)$/,
  read,
  answer: (answer, event) =>
    answer.refusal ? { decision: 'deny', reason: answer.refusal } : commonAnswer(answer, event),
  marks: () => (process.env.GEMINI_CLI ? {} : undefined),
  isHeadless: (pid) => isHeadless(commandLineOf(pid), isRedirected(pid)),
  status,
  commandMark: () => 'GEMINI_CLI=1',
  usage,
};
