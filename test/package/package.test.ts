import { copyFileSync, readFileSync, rmSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { publint } from 'publint';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import {
  clientSession,
  createSandbox,
  ROOT,
  removeInUse,
  stopWatchers,
  until,
  watchersReady,
} from '../support/index.js';
import { freePort } from '../support/nats.js';
import { copyCheckout, npmEnvironment } from './checkout.js';

const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const tool = (name) => join(ROOT, 'node_modules/.bin', name);

const boxes = [];
let env: Record<string, string>;
let checkout: string;
let packed: { filename: string; size: number; files: { path: string }[] };

/** A home without the checkout's own build on its PATH. */
function newHome() {
  const box = createSandbox();
  rmSync(join(box.home, 'bin/attend'));
  boxes.push(box);
  return box;
}

async function succeed(box, script, given = {}) {
  const shell = box.spawn('bash', ['-ec', script], { env, ...given });
  expect(await shell.exited, shell.out + shell.err).toBe(0);
  return shell.out;
}

beforeAll(async () => {
  const box = newHome();
  env = npmEnvironment(join(box.home, 'npm-cache'));
  checkout = copyCheckout(box);
  [packed] = JSON.parse(await succeed(box, 'npm pack --json', { cwd: checkout }));
});

afterAll(async () => {
  for (const box of boxes) {
    await box.stop();
    await stopWatchers(box);
    await removeInUse(box.home);
  }
});

describe('the tarball', () => {
  const paths = () => packed.files.map(({ path }) => path);

  it('holds the command, the library and the manual, and nothing else', () => {
    const entries = [manifest.bin.attend, ...Object.values(manifest.exports['.']).map((path) => path.slice(2))];
    const papers = [
      'README.md',
      'LICENSE',
      'package.json',
      'dist/cli/THIRD-PARTY-LICENSES.md',
      'dist/cli/build-id',
      'dist/cli/launcher.sh',
      'dist/cli/opencode-plugin.mjs',
      'dist/cli/pi-extension.mjs',
      'dist/cli/plugins-calls.mjs',
      'dist/cli/qwen-wake.sh',
    ];
    expect(paths()).toEqual(expect.arrayContaining([...entries, ...papers]));
    const wanted = /^(dist\/cli\/([^/]+\.c?js|(quick|wasm)\/.+)|dist\/lib\/.+\.(js|d\.ts)|docs\/.+)$/;
    expect(paths().filter((path) => !wanted.test(path) && !papers.includes(path))).toEqual([]);
    expect(paths().filter((path) => /^dist\/lib\/(test|src\/(cli|setup))\//.test(path))).toEqual([]);
    // Most of it is the four quick bundles with their compiled code, and the grammars.
    expect(packed.size).toBeLessThan(3_700_000);
  });

  it("has a library that imports only the package's dependencies", () => {
    const imported = paths()
      .filter((path) => path.startsWith('dist/lib/'))
      .flatMap((path) => [
        ...readFileSync(join(checkout, path), 'utf8').matchAll(/(?:from |import\()['"]([^.\\'"][^'"]*)['"]/g),
      ])
      .map(([, name]) => name)
      // It is in the text of the extension that init writes, which Copilot runs.
      .filter((name) => name !== '@github/copilot-sdk/extension');
    expect(imported).toContain('rxjs');
    expect(imported.filter((name) => !isBuiltin(name) && !(name in manifest.dependencies))).toEqual([]);
  });

  it('has small quick bundles without zod, and none of the locales of zod in any', () => {
    const holding = (folder, word) =>
      paths().filter((path) => path.startsWith(folder) && readFileSync(join(checkout, path)).includes(word));
    expect(holding('dist/cli/quick/', 'ZodError')).toEqual([]);
    // Each 20 KB cost a command half a millisecond. The hook's has the guard, and runs only where there is no watcher.
    const limitOf = (path) => (path.endsWith('hook.cjs') ? 500_000 : 300_000);
    const bundles = paths().filter((path) => /quick\/.*\.cjs$/.test(path));
    expect(bundles.filter((path) => readFileSync(join(checkout, path)).length > limitOf(path))).toEqual([]);
    // They come with `import { z }`, and add 350 KB to every watcher.
    expect(holding('dist/cli/', 'Unbekannter')).toEqual([]);
  });

  it('takes its help from the declarations that the build wrote, so that no command is loaded for it', () => {
    const parser = paths().find((path) => path.startsWith('dist/cli/parser-'));
    expect(readFileSync(join(checkout, parser), 'utf8')).toContain('import("./declarations.js")');
  });

  it('passes publint', async () => {
    const tarball = new Uint8Array(readFileSync(join(checkout, packed.filename))).buffer;
    const { messages } = await publint({ pack: { tarball }, strict: true });
    // publint knows only `#!/usr/bin/env`. The command starts with `#!/bin/sh`, so that it needs no sh on the PATH.
    expect(messages.map(({ code }) => code)).toEqual(['BIN_FILE_NOT_EXECUTABLE']);
    expect(readFileSync(join(checkout, manifest.bin.attend), 'utf8')).toMatch(/^#!\/bin\/sh\n/);
  });
});

async function installed(command) {
  const box = newHome();
  box.write('package.json', '{ "private": true }');
  box.write('.gitignore', 'node_modules\n');
  await succeed(box, command);
  return box;
}

async function expectRunToReport(box) {
  const run = box.spawn('attend', ['run']);
  await until(() => run.err.includes('attend: watching') || run.code !== undefined);
  box.sh('git switch -qc feature');
  await expect.poll(() => run.out + run.err).toMatch(/^\[attend sensor=git .*feature/m);
  expect(await succeed(box, 'attend sensors')).not.toContain('failing');
  expect(await succeed(box, 'attend top')).toContain('feature');
  run.child.kill();
  await run.exited;
}

async function expectHooksToDeliver(box) {
  await succeed(box, 'attend init claude codex gemini cursor');
  const { hooks } = JSON.parse(readFileSync(join(box.home, '.claude/settings.json'), 'utf8'));
  const session = clientSession(box);
  const fire = (event) =>
    session.exec(
      hooks[event][0].hooks[0].command,
      JSON.stringify({ hook_event_name: event, session_id: session.id, cwd: box.repo }),
    );
  await fire('SessionStart');
  await watchersReady(box);
  await succeed(box, `attend send --to ${await session.name()} the schema is merged`);
  expect((await fire('UserPromptSubmit')).out).toContain('the schema is merged');
}

async function expectDemoToRun(box) {
  expect(
    (await succeed(box, 'attend demo', { cwd: box.home })).match(/(?<=(web|tests|docs) is told: ).*/g),
  ).toHaveLength(7);
}

async function expectConsumerToWork(box) {
  const compilerOptions = { strict: true, skipLibCheck: false, module: 'nodenext', target: 'es2023', types: ['node'] };
  box.write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['consumer.mts'] }));
  copyFileSync(join(ROOT, 'test/fixtures/release-1-consumer.mts'), join(box.repo, 'consumer.mts'));
  await succeed(box, `'${tool('tsc')}'`);
  expect((await succeed(box, 'node consumer.mjs')).split('\n')).toEqual([
    '[attend sensor=jobs priority=medium] 1 new job',
    '{"content":{"merged":7},"oneRxjs":true}',
    '',
  ]);
}

describe('installed globally from the tarball', () => {
  let box: ReturnType<typeof createSandbox>;
  beforeAll(async () => {
    box = await installed(`npm install -g --prefix ~ '${join(checkout, packed.filename)}'`);
  });

  it('attend demo runs', () => expectDemoToRun(box));
  it('attend run reports a branch switch', () => expectRunToReport(box));
  it('attend init writes hooks that start a watcher and deliver mail', () => expectHooksToDeliver(box));

  it('attend link finds its NATS client', async () => {
    const script = `attend link nats://127.0.0.1:${await freePort()} --name laptop 2>&1 || true`;
    expect(await succeed(box, script)).toContain('connection refused');
  });
});

describe('installed locally from a git URL', () => {
  let box: ReturnType<typeof createSandbox>;
  beforeAll(async () => {
    box = await installed(`npm install 'git+file://${checkout}' rxjs@7 @types/node@20
      ln -s "$PWD/node_modules/.bin/attend" ~/bin/attend`);
  });

  it("release 1's strict TypeScript consumer type-checks and runs, with the same rxjs", () =>
    expectConsumerToWork(box));
  it('attend demo runs', () => expectDemoToRun(box));
  it('attend run reports a branch switch', () => expectRunToReport(box));
  it('attend init writes hooks that start a watcher and deliver mail', () => expectHooksToDeliver(box));
});
