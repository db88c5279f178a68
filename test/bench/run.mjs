// node test/bench/run.mjs bench|soak [ARGUMENT…]: runs that in a temporary home, with an environment from nothing.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { programsOf } from './parts.mjs';

if (process.platform !== 'linux') throw new Error('the benchmark and the soak read /proc, so they need Linux');
const [name, ...args] = process.argv.slice(2);
const programs = name === 'bench' ? programsOf(args) : [`import './${name}.ts';`];
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
// Two folders deep, as the code in test/support expects. Not in node_modules, which worktrees may share.
const outfile = here(`.${name}-${process.pid}.mjs`);

const home = realpathSync(mkdtempSync(join(tmpdir(), `attend-${name}-`)));
const env = { HOME: home, TMPDIR: home, USER: 'pat', PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
if (name === 'soak' || args.length === 0 || args.some((part) => part.startsWith('forge')))
  env.ATTEND_FORGE_TOOLS = `${execFileSync(here('../forge/install.sh'))}`.trim();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}`);
for (const contents of programs) {
  const stdin = { contents, resolveDir: here('.') };
  buildSync({ stdin, outfile, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
  const { status } = spawnSync(process.execPath, [outfile, ...args], { env, stdio: 'inherit' });
  process.exitCode ||= status ?? 1;
  if (status !== 0 && status !== 1) break;
}
rmSync(outfile);
rmSync(home, { recursive: true, force: true, maxRetries: 10 });
