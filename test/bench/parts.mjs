// npm run bench [-- PART…]. Numbers may follow a part's name:
// fleet:AGENTS:SECONDS, idle:SECONDS_TO_SETTLE:SECONDS, flood:EVENTS, churn:SESSIONS, quiet:TURNS, changes:FILES,
// warning:EDITS, guard:FILES, forge:AGENTS:MINUTES, contest:SEED, machines:MACHINES:RATE:SECONDS.

/** Each part is a function of that name in its file. */
const FILES = {
  startup: 'startup.ts',
  transcripts: 'startup.ts',
  macos: 'macos.ts',
  latency: 'latency.ts',
  fleet: 'fleet.ts',
  quiet: 'quiet.ts',
  idle: 'idle.ts',
  flood: 'growth.ts',
  churn: 'growth.ts',
  scale: 'scale.ts',
  changes: 'changes.ts',
  warning: 'warning.ts',
  merges: 'merge-test.ts',
  guard: 'guard.ts',
  forge: 'forge.ts',
  locks: 'locks.ts',
  contest: 'locks.ts',
  link: 'link.ts',
  machines: 'link.ts',
};

function programOf(argument) {
  const [name, ...words] = argument.split(':');
  if (!Object.hasOwn(FILES, name)) throw new Error(`unknown part ${name}: expected ${Object.keys(FILES).join(', ')}`);
  if (!words.every((word) => /^[1-9]\d*$/.test(word))) throw new Error(`${argument}: expected whole numbers above 0`);
  return `import { ${name} } from './${FILES[name]}'; await ${name}(${words.join()});`;
}

/** A program for each part, since the time that it takes to fork a large process would count for every command. */
export const programsOf = (args) => (args.length > 0 ? args : Object.keys(FILES)).map(programOf);
