import type { CommandSpec } from './command-spec.js';

export const SHARE: readonly CommandSpec[] = [];
