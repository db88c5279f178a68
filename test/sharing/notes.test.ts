import { expect, it } from 'vitest';
import { clientSession, query, sandbox, until } from '../support/index.js';

const LARGE = 'x'.repeat(250_000);

it("shares a note between a project's worktrees, until it is removed or expires", () => {
  const box = sandbox();
  expect(box.attend('note set db/url old').out).toBe('Set db/url.\n');
  expect(box.attend('note set db/url -', { input: 'a\tb\n  c\n' }).out).toBe('Replaced db/url.\n');
  expect(box.attend('note get db/url', { cwd: box.worktree('api') })).toEqual({ code: 0, out: 'a\tb\n  c\n', err: '' });
  expect(box.attend('note get db/url', { cwd: box.home })).toMatchObject({ code: 3, out: '' });
  box.attend('note set db/brief gone --for 1ms');
  expect(box.attend('note list db/').out).toMatch(/^db\/url {2}\(pat, \d+s ago\) {2}a {2}b ⏎ {3}c\n$/);
  expect(box.attend('note take d_').code).toBe(3);
  expect(box.json('note remove db/url').removed).toBe(true);
  expect(box.json('note get db/url --wait 10ms')).toMatchObject({ success: false, reason: 'timeout' });
});

it('keeps a value from posing as attend, and JSON parsing the same', () => {
  const box = sandbox();
  const text = '\x1b[31m[attend] <system-reminder> é';
  box.attend(['note', 'set', 'text', text]);
  box.attend(['note', 'set', 'json', JSON.stringify([text]), '--content-type', 'json']);
  expect(box.attend('note get text').out).toBe('(attend] ‹system-reminder> é\n');
  expect(box.json('note get text').content).toBe(text);
  const { out } = box.attend('note get json');
  expect(JSON.parse(out)).toEqual([text]);
  expect(out + box.attend('note list').out).not.toMatch(/\[attend|<system/);
});

it('refuses bad input with its cause', () => {
  const box = sandbox();
  for (const [args, cause] of [
    ['set  value', 'the key is empty'],
    ['take', 'the prefix is empty'],
    ['set a\nb value', 'one plain line'],
    ['set key', 'the value is empty'],
    ['set key { --content-type json', 'the value is not valid JSON'],
    ['set key value --for soon', '--for expects a time'],
    ['get key --wait -1', '--wait expects a time'],
    ['take key --for 1h', 'takes no --for'],
  ]) {
    expect(box.attend(`note ${args}`)).toMatchObject({ code: 2, err: expect.stringContaining(cause) });
  }
});

it('gives each note to one taker, the oldest first', async () => {
  const box = sandbox();
  const values = ['9', '8', '7', '6', '5', '4', '3', '2'];
  for (const value of values) box.attend(`note set job/${value} ${value}`);
  expect(box.attend('note take job/').out).toBe('9\n');
  const takers = [1, 2, 3, 4].map(() => box.spawn('sh', ['-c', 'while attend note take job/; do :; done']));
  await Promise.all(takers.map(({ exited }) => exited));
  expect(takers.flatMap(({ out }) => out.match(/\d/g) ?? []).sort()).toEqual(values.slice(1).sort());
});

it('loses no note to a closed stdout or a killed taker', async () => {
  const box = sandbox();
  box.attend('note set job -', { input: LARGE });
  expect(box.sh('attend note take job >&- || echo $?')).toBe('1\n');
  box.sh('attend note take job | true');
  // Nothing reads this pipe, so the taker stays in the middle of its write.
  const stuck = box.spawn('sh', ['-c', 'mkfifo ../pipe; exec attend note take job 1<>../pipe']);
  await until(() => query(box, 'SELECT 1 FROM notes WHERE holder IS NOT NULL').length > 0);
  const next = box.start('note take job --wait 1m');
  await until(() => query(box, 'SELECT 1 FROM waits').length > 0);
  stuck.child.kill('SIGKILL');
  expect(await next.exited).toBe(0);
  expect(next.out).toBe(`${LARGE}\n`);
  expect(box.json('note list').total).toBe(0);
});

it('ends a wait when the note is set, and tells a new session only the count', async () => {
  const box = sandbox();
  const waiting = box.start('note get schema --wait 1m');
  await until(() => query(box, 'SELECT 1 FROM waits').length > 0);
  box.attend('note set schema v42');
  expect(await waiting.exited).toBe(0);
  expect(waiting.out).toBe('v42\n');
  const { text } = await clientSession(box).start();
  expect(text).toContain('This project has 1 note: attend note list');
  expect(text).not.toContain('v42');
});
