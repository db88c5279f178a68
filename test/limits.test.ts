import { spawnSync } from 'node:child_process';
import { readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { sandbox } from './support/index.js';

// What an idle Node reserves, in KiB, differs by hundreds of MiB between versions.
const idle = spawnSync(process.execPath, ['-p', 'fs.readFileSync("/proc/self/status", "utf8")']);
const reserved = Number(/^VmData:\s+(\d+)/m.exec(idle.stdout)?.[1] ?? 2 ** 20);
// The data limit counts Buffers too, which --max-old-space-size does not. Only Linux applies it to all of them.
const CAP = `ulimit -c 0 -d ${reserved + 256 * 1024}`;
// In processor time, so that a busy machine changes nothing.
const DEADLINE = 'ulimit -t 5';
const HUGE = 2 ** 32;

const start = (box, script) => box.spawn('bash', ['-c', `${CAP}; ${DEADLINE}; ${script}`]);

async function capped(box, script) {
  const running = start(box, script);
  return { code: await running.exited, out: running.out, err: running.err };
}

async function expectRefused(box, script, cause) {
  const { code, out, err } = await capped(box, script);
  expect(err).toMatch(cause);
  expect(err).toMatch(/^attend: .{1,400}\n$/);
  expect({ code, out }).toEqual({ code: 2, out: '' });
}

function hugeFile(box, path) {
  const file = box.write(path, '');
  truncateSync(file, HUGE);
  return file;
}

it('the cap stops a process that hoards Buffers', async () => {
  const hoard = 'console.log("started"); const all = []; while (all.length < 300) all.push(Buffer.alloc(2 ** 20))';
  const { code, out } = await capped(sandbox(), `node -e '${hoard}'`);
  expect(out).toBe('started\n');
  expect(code !== 0 || process.platform !== 'linux').toBe(true);
});

describe('a message', () => {
  it.each(['send -', 'reply -', 'ask --to api -'])('that is endless is refused by %s', (command) =>
    expectRefused(sandbox(), `yes | attend ${command}`, /the message is over the limit of 256 KiB/),
  );

  it('may have 256 KiB, and no byte more', async () => {
    const box = sandbox();
    expect((await capped(box, 'yes | head -c 262144 | attend send -')).code).toBe(0);
    await expectRefused(box, 'yes | head -c 262145 | attend send -', /256 KiB/);
  });

  it('of JSON may not nest more than 100 deep', () => {
    const box = sandbox();
    box.write('deep.json', '['.repeat(100_000) + ']'.repeat(100_000));
    return expectRefused(box, 'attend send --content-type json - < deep.json', /nested more than 100 deep/);
  });
});

describe('a name', () => {
  it.each(['begin', 'whoami --agent', 'join', 'focus', 'send hi --type', 'send hi --channel'])(
    'that is huge is refused by %s',
    (command) => expectRefused(sandbox(), `attend ${command} ${'a'.repeat(100_000)}`, /up to 64 letters/),
  );

  it('that is huge is not repeated whole when nobody has it', () =>
    expectRefused(sandbox(), `attend send hi --to ${'a'.repeat(100_000)}`, /no agent is named/));

  it('may have 64 characters, and no more', () => {
    const box = sandbox();
    expect([64, 65].map((length) => box.attend(`begin ${'a'.repeat(length)}`).code)).toEqual([0, 2]);
  });
});

describe('a config', () => {
  /** Each level names the one before it `width` times. */
  function bomb(leaf, levels, width, wrap = (list) => list) {
    const level = (n) => `a${n + 1}: &a${n + 1} ${wrap(`[${Array(width).fill(`*a${n}`)}]`)}`;
    return [`a0: &a0 ${leaf}`, ...Array.from({ length: levels }, (_, n) => level(n))].join('\n');
  }

  it('is refused past 64 KiB', () => {
    const box = sandbox();
    hugeFile(box, '.attend.yaml');
    return expectRefused(box, 'attend run', /\.attend\.yaml has 4294967296 bytes; the limit is 65536/);
  });

  it('is refused if it is an endless device', () =>
    expectRefused(sandbox(), 'ln -s /dev/zero .attend.yaml; attend run', /is not a regular file/));

  it.each([
    ['a bomb of aliases', bomb('[lol]', 10, 9), /Excessive alias count/],
    ['a bomb of merges', bomb('{ lol: 1 }', 10, 9, (list) => `{ <<: ${list} }`), /Excessive alias count/],
    ['a deep bomb of empty lists', `${bomb('[]', 10, 9)}\ntriggers: *a10`, /triggers: expected true or false/],
    ['a wide bomb of empty lists', bomb('[]', 2, 5000), /has 10000 aliases; the limit is 100/],
    ['endless nesting', '['.repeat(65_000), /:1: invalid YAML/],
    ['a long sensor name', `sensors: { ${'a'.repeat(41)}: { script: a.sh } }`, /a name of up to 40/],
  ])('is refused with %s', (_what, yaml, cause) => {
    const box = sandbox();
    box.write('.attend.yaml', yaml);
    return expectRefused(box, 'attend config show --json >/dev/null', cause);
  });
});

describe('a watcher says what it has refused, and goes on', () => {
  async function expectSurvived(box, cause) {
    const run = start(box, 'exec attend run --agent api');
    await expect.poll(() => run.err).toMatch(cause);
    box.attend('send --to api still there?');
    await expect.poll(() => run.out).toContain('still there?');
  }

  it.each([
    ["a script's endless output", 'yes "3|again"', /flood.*printed more than 65536 bytes/],
    ["a script's endless complaints", 'yes >&2', /flood.*printed more than 65536 bytes/],
    ["a script's lines past 200", 'seq -f "0|%g" 201', /flood.*skipped all past 200 lines/],
  ])('%s', (_what, script, cause) => {
    const box = sandbox();
    box.config(`sensors: { flood: { script: ${box.write('~/flood.sh', script)} } }`);
    return expectSurvived(box, cause);
  });

  it('a build marker past 4 KiB', () => {
    const box = sandbox();
    hugeFile(box, join(box.state, 'last-build-status'));
    return expectSurvived(box, /last-build-status has 4294967296 bytes; the limit is 4096/);
  });
});

it('an endless hook payload is logged, and the hook still exits 0', async () => {
  const box = sandbox();
  const { code, out } = await capped(box, 'yes | attend hook claude');
  expect(code).toBe(0);
  // On a busy machine, the hook's timeout may run out first.
  const cause = /the payload (is over the limit of 16384 KiB|did not end within)/;
  expect(JSON.parse(out).systemMessage).toMatch(cause);
  expect(readFileSync(join(box.state, 'failures.log'), 'utf8')).toMatch(cause);
});

it.each([
  ['claude', '~/.claude/settings.json'],
  ['codex', '~/.codex/hooks.json'],
  ['gemini', '~/.gemini/settings.json'],
  ['cursor', '~/.cursor/hooks.json'],
])('settings of %s past 1 MiB are refused, and left as they are', async (client, path) => {
  const box = sandbox();
  const file = hugeFile(box, path);
  await expectRefused(box, `attend init ${client}`, /has 4294967296 bytes; the limit is 1048576/);
  expect(statSync(file).size).toBe(HUGE);
});
