// Builds the command: a tiny CommonJS entry, every command as an ES module chunk that loads only when it runs, and
// the quick bundles that src/cli/quick.ts describes. Also builds the library, whose types tsc then adds.
import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { DatabaseSync } from '@photostructure/sqlite';
import { build } from 'esbuild';

const outdir = 'dist/cli';
// Only rxjs's ES modules can be cut down to what is used.
const alias = { rxjs: './node_modules/rxjs/dist/esm/index.js' };
const common = { alias, bundle: true, platform: 'node', target: 'node20.19', minify: true, metafile: true, outdir };
const commonJs = { ...common, format: 'cjs', outExtension: { '.js': '.cjs' } };

rmSync('dist', { recursive: true, force: true });

const chunks = await build({
  ...common,
  entryPoints: { program: 'src/cli/program.ts', declarations: 'src/cli/declarations.ts', config: 'src/config/load.ts' },
  format: 'esm',
  splitting: true,
  mainFields: ['module', 'main'],
  // It finds files beside its own source.
  external: ['@photostructure/sqlite'],
  // For the CommonJS packages inside.
  define: { __filename: 'import.meta.filename' },
  banner: {
    js: 'const require = globalThis.process.getBuiltinModule("node:module").createRequire(import.meta.url);',
  },
});

const declared = await (await import(`./${outdir}/declarations.js`)).declarations();
writeFileSync(`${outdir}/declarations.js`, `export const declarations = async () => ${JSON.stringify(declared)};\n`);

// Loading a bundle takes time in proportion to its size. These would be the slower for sharing one.
const ALONE = ['hook', 'statusline', 'lock'];
const quickCommands = declared.filter(({ quick }) => quick).map(({ usage }) => usage.split(' ')[0]);
const bundleOf = (command) => (ALONE.includes(command) ? command : 'agent');

// The entry file is both a shell script and a Node program. To the shell, the two lines before the prelude do nothing.
const prelude = readFileSync('src/cli/prelude.sh', 'utf8')
  .replace(/^ *#.*\n/gm, '')
  .replace('$ATTEND_SEPARATOR', "'\x1f'");

const entry = await build({
  ...commonJs,
  entryPoints: ['src/cli/attend.ts'],
  banner: { js: `#!/bin/sh\n':' //; : '\n/*'\n${prelude}*/` },
  external: ['./program.js'],
  define: { QUICK_BUNDLES: JSON.stringify(quickCommands.map((command) => [command, bundleOf(command)])) },
});
chmodSync(`${outdir}/attend.cjs`, 0o755);

/** Whether a quick bundle never reaches an import, and would only be slower for it. */
function isLeftOut(bundle, { path, importer, kind }) {
  if (importer.endsWith('/src/cli/commands.ts')) {
    const source = readFileSync(`src/cli/${path.replace(/js$/, 'ts')}`, 'utf8');
    return !source.includes('quick: true') || bundleOf(basename(path, '.js')) !== bundle;
  }
  if (importer.includes('/src/clients/'))
    return path === './settings.js' || (bundle !== 'hook' && ['./payload.js', './preapproval.js'].includes(path));
  return kind === 'dynamic-import' && /\/(parser|declarations|process-list)\.js$/.test(path);
}

// A hook seldom reads the config, whose parsers would double the size of its bundle. So it borrows them.
const BORROWED_CONFIG = 'exports.loadConfig = async (...args) => (await importConfig()).loadConfig(...args)';

async function buildQuick(bundle) {
  const leaveOut = ({ onResolve, onLoad }) => {
    onResolve({ filter: /\/config\/load\.js$/ }, ({ kind }) =>
      kind === 'dynamic-import' ? { path: 'config', namespace: 'borrowed' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'borrowed' }, () => ({ contents: BORROWED_CONFIG }));
    onResolve({ filter: /^\./ }, (at) =>
      isLeftOut(bundle, at) ? { path: 'nothing', namespace: 'left-out' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'left-out' }, () => ({ contents: 'module.exports = {}' }));
  };
  return build({
    ...commonJs,
    entryPoints: { [`quick/${bundle}`]: 'src/cli/program.ts' },
    alias: { ...alias, '@photostructure/sqlite': './node_modules/@photostructure/sqlite/dist/index.cjs' },
    banner: { js: '(function (module, require, __dirname, importConfig) {' },
    footer: { js: '})' },
    plugins: [{ name: 'leave-out', setup: leaveOut }],
  });
}
const quick = await Promise.all([...ALONE, 'agent'].map(buildQuick));

const COMPILED = `.${process.version}-${process.platform}-${process.arch}`;
for (const file of ['hook', 'statusline'].map((bundle) => `${outdir}/quick/${bundle}.cjs`)) {
  // Every function is compiled, and the flag is put back because V8 refuses code that was saved under other flags.
  setFlagsFromString('--no-lazy');
  const script = new Script(readFileSync(file, 'utf8'));
  setFlagsFromString('--lazy');
  writeFileSync(file + COMPILED, script.createCachedData());
}

// Node would take longer to find and load the library's modules one by one than to run them.
await build({
  entryPoints: ['src/index.ts'],
  outdir: 'dist/lib/src',
  bundle: true,
  splitting: true,
  packages: 'external',
  format: 'esm',
  platform: common.platform,
  target: common.target,
});

// The parser is a program of its own. Its grammars' packages are large, and only their WebAssembly is needed.
const parser = await build({ ...common, entryPoints: { parser: 'src/code/parser-process.ts' }, format: 'esm' });
const grammars = ['javascript', 'typescript', 'python', 'go', 'rust', 'java'].map(
  (name) => `node_modules/tree-sitter-${name}`,
);
mkdirSync(`${outdir}/wasm`);
for (const folder of ['node_modules/web-tree-sitter', ...grammars]) {
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.wasm')))
    copyFileSync(`${folder}/${file}`, `${outdir}/wasm/${file}`);
}

copyFileSync('src/delivery/hooks/launcher.sh', `${outdir}/launcher.sh`);
for (const file of readdirSync('src/clients', { recursive: true }).filter((name) => /\.(mjs|sh)$/.test(name))) {
  copyFileSync(`src/clients/${file}`, `${outdir}/${file.replace('/', '-')}`);
}
// A watcher gives way to a build that sorts after its own.
writeFileSync(`${outdir}/build-id`, `${JSON.parse(readFileSync('package.json', 'utf8')).version}+${Date.now()}`);

// Any other command uses a third of its bundle, and loading the rest as compiled code costs it a twentieth of its time.
// So the commonest commands are run once in an empty home, and only what they have compiled is kept.
const SAVE_COMPILED = `const vm = require('node:vm');
vm.Script = class extends vm.Script {
  constructor(source, options) {
    super(source, options);
    process.on('exit', () => require('node:fs').writeFileSync(options.filename + '${COMPILED}', this.createCachedData()));
  }
};`;
const home = mkdtempSync(join(tmpdir(), 'attend-build-'));
writeFileSync(`${home}/save.cjs`, SAVE_COMPILED);
const inSession = { CLAUDECODE: '1', CLAUDE_CODE_SESSION_ID: 'build', CLAUDE_PID: `${process.pid}` };
function run(words) {
  const args = ['--require', './save.cjs', resolve(outdir, 'attend.cjs'), ...words.split(' ')];
  spawnSync(process.execPath, args, { cwd: home, env: { HOME: home, PATH: '/usr/bin:/bin', ...inSession } });
}
for (const words of ['attention --agent a', 'send --to a hi', 'attention --agent a --json', 'lock a -- true'])
  run(words);
const store = new DatabaseSync(`${home}/.local/state/attend/attend.db`);
store.exec(`INSERT INTO machines (name, heard_at) VALUES ('elsewhere', ${Date.now()});
  INSERT INTO remote_agents VALUES ('elsewhere', 'a', 'a', 'ref', 0, 1, '', '', '{}')`);
store.close();
run('send --to a@elsewhere hi');
rmSync(home, { recursive: true });

const inputs = [
  ...[chunks, entry, parser, ...quick].flatMap(({ metafile }) => Object.keys(metafile.inputs)),
  ...grammars,
];
const bundled = new Set(inputs.flatMap((input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
const licenses = [...bundled].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((file) => /^licen[cs]e/i.test(file))
    .map((file) => `## ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`),
);
writeFileSync(`${outdir}/THIRD-PARTY-LICENSES.md`, licenses.join('\n\n'));
