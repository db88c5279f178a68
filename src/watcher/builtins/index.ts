import type { Builtin } from './builtin.js';
import { context } from './context.js';
import { disclosure } from './disclosure.js';
import { git } from './git.js';
import { keepwarm } from './keepwarm.js';
import { overlap } from './overlap.js';
import { peers } from './peers.js';
import { processes } from './processes.js';

export const BUILTINS: readonly Builtin[] = [context, git, peers, processes, disclosure, keepwarm, overlap];
