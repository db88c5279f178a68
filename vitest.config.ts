import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const setupFiles = ['test/support/isolate.ts'];
const needMore = ['test/clients', 'test/package', 'test/relay/server'];
// Each of their tests starts many processes. Apart, they let `npm test` end within five minutes on two cores.
const slow = [
  'test/promises/*.test.ts',
  'test/hooks/{release-1,upgrade,mishaps,attribution,evidence}.test.ts',
  'test/git/{layouts,agreement}.test.ts',
  'test/cli/{doctor,sensors}.test.ts',
  'test/*/own-sensors.test.ts',
  'test/docs.test.ts',
];

export default defineConfig({
  resolve: { alias: { attend: fileURLToPath(new URL('src/index.ts', import.meta.url)) } },
  test: {
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 25 } },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    unstubEnvs: true,
    maxWorkers: 4,
    projects: [
      {
        extends: true,
        test: {
          name: 'main',
          setupFiles,
          include: ['{test,examples}/**/*.test.{ts,mjs}'],
          exclude: [...slow, ...needMore],
        },
      },
      { extends: true, test: { name: 'slow', setupFiles, include: slow } },
      {
        extends: true,
        test: { name: 'package', include: ['test/package/*.test.ts'], testTimeout: 300_000, hookTimeout: 300_000 },
      },
      {
        extends: true,
        test: { name: 'relay', setupFiles, include: ['test/relay/server/*.test.ts'], testTimeout: 180_000 },
      },
      {
        extends: true,
        test: {
          name: 'clients',
          include: ['test/clients/*.test.ts'],
          testTimeout: 180_000,
          // One at a time and after the rest, because real clients are heavy.
          fileParallelism: false,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
