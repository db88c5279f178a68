import type { Harness } from '../harness.js';
import { setup } from './settings.js';

export const cursor: Harness = {
  name: 'cursor',
  title: 'Cursor',
  setup,
};
