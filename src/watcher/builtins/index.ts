import type { Builtin } from './builtin.js';
import { git } from './git.js';
import { peers } from './peers.js';
import { processes } from './processes.js';

export const BUILTINS: readonly Builtin[] = [git, peers, processes];
