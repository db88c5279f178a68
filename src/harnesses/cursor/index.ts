import { HOUR } from '../../../streams/sensor.js';
import type { Harness } from '../harness.js';
import { answer, MOMENTS, read } from './payload.js';
import { setup } from './settings.js';

export const cursor: Harness = {
  name: 'cursor',
  title: 'Cursor',
  setup,
  moments: MOMENTS,
  variables: /^CURSOR_AGENT$/,
  read,
  answer,
  marks: () => (process.env.CURSOR_AGENT ? {} : undefined),
  idleLimit: 2 * HOUR,
};
