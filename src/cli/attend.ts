#!/usr/bin/env node
void import('./program.js').then(({ main }) => main(process.argv.slice(2)));
