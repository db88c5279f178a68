#!/usr/bin/env node
import { harnessNamed } from '../harnesses/index.js';
import { hook } from '../hooks/hook.js';

// Hooks run after every tool call, so they skip the argument parser and all that it loads.
const argv = process.argv.slice(2);
const [command, client, flag] = argv;
const harness = command === 'hook' && (!flag || flag === '--wait') ? harnessNamed(client) : undefined;
if (harness) void hook(harness, { waits: flag === '--wait' });
else void import('./program.js').then(({ main }) => main(argv));
