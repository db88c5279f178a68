import type { Harness } from '../harness.js';
import { setup } from './settings.js';
import { usage } from './transcript.js';

export const codex: Harness = {
  name: 'codex',
  title: 'Codex CLI',
  setup,
  usage,
};
