// The build puts prelude.sh before this.
import '../host/node/node-version.js';
import { quickProgram } from './quick.js';

const LONG_RUN_FLAGS = [
  // A watcher runs for days and mostly sleeps, so V8 is to favour memory.
  '--heap-growing-percent=60 --semi-space-growth-factor=1 --no-parallel-scavenge',
  // Its first answers to hooks are as quick as later ones.
  '--sparkplug --always-sparkplug --no-lazy-feedback-allocation',
];
// The optimising compiler is worth its memory only in a relay, and there only for the hottest functions.
// A later Node does not know the flag for that, and would print an error.
const HOTTEST_ONLY = process.version.startsWith('v20.') ? ' --interrupt-budget=600000' : '';
const optimising = (name: string): string => (name === 'relay' ? `--no-turbo-inlining${HOTTEST_ONLY}` : '--no-opt');

// Taking Node down in good order would be a tenth of the time of these, which have awaited their output.
const EXIT_AT_ONCE = ['hook', 'lock', 'statusline', 'send', 'attention'];

/** A warning may be on its way out, or a client's command may be waking a recipient. */
const hasLooseEnds = (): boolean => process.getActiveResourcesInfo().some((kind) => /(Write|Process)Wrap/.test(kind));

async function start(argv: string[]): Promise<void> {
  const [name = ''] = argv;
  if (['run', 'watcher', 'module', 'relay'].includes(name)) {
    process.getBuiltinModule('node:v8').setFlagsFromString([...LONG_RUN_FLAGS, optimising(name)].join(' '));
  }
  // These log only an error's message, and expect errors at every hook and poll.
  if (name === 'watcher' || name === 'relay') Error.stackTraceLimit = 0;
  const { main, nodeHost } = (await quickProgram(argv)) ?? (await import('./program.js'));
  const code = await main(argv, nodeHost());
  process.exitCode = code;
  // A connection that is still being made cannot be called off.
  if (name === 'relay') process.exit();
  // A session waits for its hook, so that one ends whatever is left.
  if (code === 0 && EXIT_AT_ONCE.includes(name) && (name === 'hook' || !hasLooseEnds())) process.exit();
}

void start(process.argv.slice(2));
