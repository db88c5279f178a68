import type { Harness } from '../harness.js';
import { setup } from './settings.js';
import { usage } from './transcript.js';
import { contextWindow } from './window.js';

export const claude: Harness = {
  name: 'claude',
  title: 'Claude Code',
  setup,
  usage,
  contextWindow,
};
