import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { defineConfig, type Plugin } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const source = fileURLToPath(new URL('src/', import.meta.url));
const setupFiles = ['test/support/isolate.ts'];
const processTests = ['test/**/*.process.test.ts'];
// Real clients are heavy, so they run one at a time.
const alone = { fileParallelism: false, sequence: { groupOrder: 1 } };
const needMore = ['test/clients', 'test/package', 'test/relay/server', 'test/forge/real'];

/** Lets the simulated machine see each dynamic import of the source: test/support/simulated/imports.ts. */
const trackImports: Plugin = {
  name: 'track-imports',
  transform: (code, id) =>
    id.startsWith(source)
      ? code.replace(
          /\bimport\(["'](\.[^"']+)["']\)/g,
          (call, path) =>
            `(globalThis.trackImport?.(${JSON.stringify(join(id, '..', path))}, () => ${call}) ?? ${call})`,
        )
      : undefined,
};

/** Vite exports through getters, which makes each use of an import a call. The source never reassigns an export. */
const plainExports: Plugin = {
  name: 'plain-exports',
  transform: (code, id) =>
    ['.', '../streams', '../operators'].some((folder) => id.startsWith(join(source, folder, '/')))
      ? `${code}
        for (const [name, value] of Object.entries(__vite_ssr_exports__))
          if (value !== undefined) Object.defineProperty(__vite_ssr_exports__, name, { value });`
      : undefined,
};

/** The simulation is the longest file, and the real-process tests mostly wait, so neither may come last. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number =>
      ['seeds.test', '.process.test', ''].findIndex((mark) => moduleId.includes(mark));
    return (await super.sort(files)).sort((one, other) => rank(one) - rank(other));
  }
}

export default defineConfig({
  plugins: [trackImports, plainExports],
  resolve: { alias: { attend: join(source, 'index.ts') } },
  test: {
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 25 } },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    unstubEnvs: true,
    restoreMocks: true,
    maxWorkers: 4,
    sequence: { sequencer: LongestFirst },
    // A worker runs most code only a few times, and makes much garbage that dies young.
    execArgv: ['--sparkplug', '--min-semi-space-size=64', '--max-semi-space-size=64'],
    // Loading the source takes longer than most files' tests, so a worker does it once and the result is kept on disk.
    isolate: false,
    // Otherwise each use of a package goes through a proxy.
    deps: { interopDefault: false },
    experimental: { fsModuleCache: true },
    projects: [
      {
        extends: true,
        resolve: { alias: { '@photostructure/sqlite': join(source, '../test/support/simulated/sqlite.ts') } },
        test: {
          name: 'main',
          setupFiles,
          include: ['{test,examples}/**/*.test.{ts,mjs}'],
          exclude: [...needMore, ...processTests],
        },
      },
      { extends: true, test: { name: 'process', setupFiles, include: processTests, exclude: needMore } },
      {
        extends: true,
        test: { name: 'package', include: ['test/package/*.test.ts'], testTimeout: 300_000, hookTimeout: 300_000 },
      },
      {
        extends: true,
        test: { name: 'relay', setupFiles, include: ['test/relay/server/*.test.ts'], testTimeout: 180_000 },
      },
      { extends: true, test: { name: 'forge', setupFiles, include: ['test/forge/real/*.test.ts'] } },
      {
        extends: true,
        test: {
          name: 'clients',
          include: ['test/clients/*.test.ts'],
          testTimeout: 180_000,
          ...alone,
        },
      },
    ],
  },
});
