// Builds the command. Hooks run after every tool call, so the entry is a small CommonJS file that holds the hook
// path alone; every other command is an ES module chunk that loads only when it runs.
import { createHash } from 'node:crypto';
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const outdir = 'dist/cli';
const common = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  minify: true,
  metafile: true,
  outdir,
  mainFields: ['module', 'main'],
  alias: { rxjs: './node_modules/rxjs/dist/esm/index.js' },
  // These two find files beside their own source.
  external: ['@photostructure/sqlite', 'ps-list'],
};

rmSync('dist', { recursive: true, force: true });
const results = await Promise.all([
  build({
    ...common,
    entryPoints: ['src/cli/attend.ts'],
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    external: [...common.external, './program.js'],
  }),
  build({
    ...common,
    entryPoints: ['src/cli/program.ts'],
    format: 'esm',
    splitting: true,
    // For the CommonJS packages inside.
    define: { __filename: 'import.meta.filename' },
    banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  }),
]);
chmodSync(`${outdir}/attend.cjs`, 0o755);

const hash = createHash('sha256');
for (const file of readdirSync(outdir).sort()) hash.update(readFileSync(`${outdir}/${file}`));
writeFileSync(`${outdir}/build-id`, hash.digest('hex').slice(0, 12));

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const bundled = new Set(inputs.flatMap((input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
const licenses = [...bundled].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((file) => /^licen[cs]e/i.test(file))
    .map((file) => `## ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`),
);
writeFileSync(`${outdir}/THIRD-PARTY-LICENSES.md`, licenses.join('\n\n'));
