import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { clientSession, NO_COOLDOWNS, query, sandbox } from '../support/simulated/index.js';
import { sandboxWithoutGit } from '../support/without-git.ts';

const ATTENDED = { CLAUDE_CODE_SESSION_ATTENDED: '1' };
const WAKE =
  '<task-notification>\n<summary>attend</summary>\n</task-notification>\n<system-reminder>\nFrom attend: news has arrived\n</system-reminder>';
const SILENT = { code: 0, out: '', err: '' };

describe('ATTEND_OFF=1', () => {
  it('is named by doctor', async () => {
    expect((await sandbox().attend('doctor', { env: { ATTEND_OFF: '1' } })).out).toContain('ATTEND_OFF is set');
  });

  it('takes no mail of a known session, and 0 is not off', async () => {
    const box = sandboxWithoutGit();
    const env = { ATTEND_OFF: '0' };
    const session = await clientSession(box, 'claude', { env }).begin('api');
    await box.attend('send --to api hello');
    env.ATTEND_OFF = '1';
    expect(await session.prompt()).toMatchObject(SILENT);
    env.ATTEND_OFF = '0';
    expect((await session.prompt()).text).toContain('hello');
  });
});

describe('a muted agent', () => {
  async function idle() {
    const box = sandboxWithoutGit();
    const session = await clientSession(box, 'claude', { env: ATTENDED }).begin('api');
    const waiter = session.spawnHook('stop', {}, '--wait');
    await box.settle();
    return { box, session, waiter };
  }

  it('hears nothing until it unmutes, and then what is still true', async () => {
    const box = sandbox();
    box.config(NO_COOLDOWNS);
    const other = box.worktree('web');
    const api = await clientSession(box).begin('api');
    const web = await clientSession(box, 'codex', { cwd: other }).begin('web');
    await box.advance(1000);
    expect((await api.exec('attend mute')).out).toContain('api is muted for 30m');
    const conflicts = () =>
      query(box, "SELECT 1 FROM notices JOIN agents a ON a.id = agent_id WHERE name = 'api' AND sensor = 'overlap'");
    for (const folder of [box.repo, other]) for (const file of ['kept', 'gone']) box.write(join(folder, file), folder);
    await web.shell('touch kept');
    await api.shell('touch kept');
    await box.advance(10_000);
    expect(conflicts()).toHaveLength(2);
    expect((await box.attend('send --to api hello')).out).toContain('api is muted for 30m');
    await web.shell('rm gone');
    await box.advance(10_000);
    expect(conflicts()).toHaveLength(1);
    await api.prompt();
    await api.shell('cat kept');
    await api.stop();
    expect(api.heard).toBe('');
    const { text } = await api.shell('attend unmute');
    expect(text).toMatch(/conflict ahead.*kept.*hello/s);
    expect(text).not.toContain('gone');
  });

  it('is shown as such, and is woken once the person unmutes it', async () => {
    const { box, session, waiter } = await idle();
    const { mutedUntil } = await box.json('mute 90m --agent api');
    expect((await box.json('send --to api hello')).recipients).toMatchObject([{ name: 'api', mutedUntil }]);
    expect(await box.json('status --agent api')).toMatchObject({ mutedUntil, unread: { inbox: 1 } });
    expect((await box.attend('peers')).out).toContain('muted for 1h30m');
    expect((await box.json('top')).agents).toMatchObject([{ status: 'idle', mutedUntil }]);
    expect(await box.json('ask --to api ready? --wait 1m')).toMatchObject({ success: false, reason: 'muted' });
    expect(waiter.code).toBeUndefined();
    expect((await box.attend('unmute --agent api')).out).toBe('api is no longer muted.\n');
    expect(waiter.code).toBe(2);
    expect((await session.prompt(WAKE)).text).toMatch(/hello.*ready/s);
  });

  it('is woken when the time is up, and an asker who can wait that long is answered', async () => {
    const { box, session, waiter } = await idle();
    const { mutedUntil } = await box.json('mute 2s --agent api');
    const asking = box.start('ask --to api ready? --wait 1m');
    expect((await box.resultOf(waiter)).code).toBe(2);
    expect(box.now()).toBeGreaterThanOrEqual(mutedUntil);
    expect((await session.prompt(WAKE)).text).toContain('ready?');
    await session.exec('attend reply yes');
    expect(asking.code).toBe(0);
  });

  it('has a wake cancelled that was already on its way', async () => {
    const { box, session, waiter } = await idle();
    await box.attend('send --to api hello');
    expect(waiter.code).toBe(2);
    await box.attend('mute --agent api');
    expect((await session.prompt(WAKE)).json.decision).toBe('block');
    await box.attend('unmute --agent api');
    expect((await session.prompt()).text).toContain('hello');
  });
});

it.each([
  ['mute api', 'use --agent NAME'],
  ['mute 8d', 'up to 7d'],
  ['mute', 'has no session to mute'],
  ['unmute --agent nobody', 'no agent is named "nobody"'],
])('refuses attend %s', async (args, cause) => {
  expect(await sandbox().attend(args)).toMatchObject({ code: 2, err: expect.stringContaining(cause) });
});
