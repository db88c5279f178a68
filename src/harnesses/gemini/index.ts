import type { Harness } from '../harness.js';
import { commonAnswer } from '../hook-event.js';
import { read } from './payload.js';
import { setup } from './settings.js';
import { usage } from './transcript.js';

export const gemini: Harness = {
  name: 'gemini',
  title: 'Gemini CLI',
  setup,
  read,
  answer: commonAnswer,
  marks: () => (process.env.GEMINI_CLI ? {} : undefined),
  usage,
};
