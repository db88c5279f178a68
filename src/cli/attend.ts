#!/usr/bin/env node
import { quickBundle } from './quick.js';

const argv = process.argv.slice(2);
const quick = quickBundle(argv);
if (quick) void quick.main(argv);
else void import('./program.js').then(({ main }) => main(argv));
