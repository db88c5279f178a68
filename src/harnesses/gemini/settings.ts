import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Setup } from '../setup.js';

export const setup: Setup = { folder: () => join(homedir(), '.gemini') };
