import type { Harness } from '../harness.js';
import { setup } from './settings.js';
import { usage } from './transcript.js';

export const gemini: Harness = {
  name: 'gemini',
  title: 'Gemini CLI',
  setup,
  usage,
};
