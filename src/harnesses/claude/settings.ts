import type { Setup } from '../setup.js';
import { claudePath } from './registry.js';

export const setup: Setup = { folder: () => claudePath() };
