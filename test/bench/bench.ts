// npm run bench [-- PART…]
import { cpus } from 'node:os';
import { idle } from './idle.ts';
import { latency } from './latency.ts';
import { scale } from './scale.ts';
import { startup, transcripts } from './startup.ts';

const PARTS = { startup, transcripts, latency, idle, scale };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = wanted.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) throw new Error(`unknown part ${unknown}: expected ${Object.keys(PARTS).join(', ')}`);

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}`);
for (const name of wanted) await PARTS[name]();
