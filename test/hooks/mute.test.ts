import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  armWaiter,
  clientSession,
  countNodeStarts,
  NO_COOLDOWNS,
  query,
  sandbox,
  until,
  watchersReady,
} from '../support/index.js';

const ATTENDED = { CLAUDE_CODE_SESSION_ATTENDED: '1' };
const DOORBELL =
  '<task-notification>\n<summary>attend</summary>\n</task-notification>\n<system-reminder>\nFrom attend: news has arrived\n</system-reminder>';
const SILENT = { code: 0, out: '', err: '' };

describe('ATTEND_OFF=1', () => {
  it.each(['dash', 'bash', 'node'])('leaves no trace and takes the whole payload, under %s', async (shell) => {
    const box = sandbox();
    const starts = countNodeStarts(box, shell);
    const launcher = shell === 'node' ? 'attend' : box.launcher;
    const session = clientSession(box, 'claude', { launcher, env: { ...ATTENDED, ATTEND_OFF: '1' } });
    expect(await session.start()).toMatchObject(SILENT);
    expect(await session.hook('stop', {}, '--wait')).toMatchObject(SILENT);
    const edit = { tool_name: 'Edit', tool_input: { file_path: 'README.md' } };
    expect(await session.hook('PreToolUse', edit, shell === 'node' ? '' : '--guard')).toMatchObject(SILENT);
    const large = `{ head -c 1000000 /dev/zero || echo broken pipe >&2; } | ${launcher} hook claude`;
    expect(await session.exec(large)).toMatchObject(SILENT);
    expect([starts(), existsSync(box.state)]).toEqual([0, false]);
  });

  it('is named by doctor', () => {
    expect(sandbox().attend('doctor', { env: { ATTEND_OFF: '1' } }).out).toContain('ATTEND_OFF is set');
  });

  it('takes no mail of a known session, and 0 is not off', async () => {
    const box = sandbox();
    const env = { ATTEND_OFF: '0' };
    const session = await clientSession(box, 'claude', { env }).begin('api');
    box.attend('send --to api hello');
    env.ATTEND_OFF = '1';
    expect(await session.prompt()).toMatchObject(SILENT);
    env.ATTEND_OFF = '0';
    expect((await session.prompt()).text).toContain('hello');
  });
});

describe('a muted agent', () => {
  async function idle() {
    const box = sandbox();
    const session = await clientSession(box, 'claude', { env: ATTENDED }).begin('api');
    const { result: woken } = await armWaiter(box, session);
    return { box, session, woken };
  }

  it('hears nothing until it unmutes, and then what is still true', async () => {
    const box = sandbox();
    box.config(NO_COOLDOWNS);
    const [other, api] = [box.worktree('web'), await clientSession(box).begin('api')];
    const web = await clientSession(box, 'codex', { cwd: other }).begin('web');
    await watchersReady(box);
    expect((await api.exec('attend mute')).out).toContain('api is muted for 30m');
    const conflicts = () =>
      query(box, "SELECT 1 FROM notices JOIN agents a ON a.id = agent_id WHERE name = 'api' AND text LIKE 'conflict%'");
    for (const folder of [box.repo, other]) for (const file of ['kept', 'gone']) box.write(join(folder, file), folder);
    await web.shell('touch kept');
    await api.shell('touch kept');
    await until(() => conflicts().length === 2);
    expect(box.attend('send --to api hello').out).toContain('api is muted for 30m');
    await web.shell('rm gone');
    await until(() => conflicts().length === 1);
    await api.prompt();
    await api.shell('cat kept');
    await api.stop();
    expect(api.heard).toBe('');
    const { text } = await api.shell('attend unmute');
    expect(text).toMatch(/conflict ahead.*kept.*hello/s);
    expect(text).not.toContain('gone');
  });

  it('is shown as such, and is woken once the person unmutes it', async () => {
    const { box, session, woken } = await idle();
    const { mutedUntil } = box.json('mute 90m --agent api');
    expect(box.json('send --to api hello').recipients).toMatchObject([{ name: 'api', mutedUntil }]);
    expect(box.json('status --agent api')).toMatchObject({ mutedUntil, unread: { inbox: 1 } });
    expect(box.attend('peers').out).toContain('muted for 1h30m');
    expect(box.json('top').agents).toMatchObject([{ status: 'idle', mutedUntil }]);
    expect(box.json('ask --to api ready? --wait 1m')).toMatchObject({ success: false, reason: 'muted' });
    expect(query(box, 'SELECT rings FROM sessions')).toEqual([{ rings: 0 }]);
    expect(box.attend('unmute --agent api').out).toBe('api is no longer muted.\n');
    expect((await woken).code).toBe(2);
    expect((await session.prompt(DOORBELL)).text).toMatch(/hello.*ready/s);
  });

  it('is woken when the time is up, and an asker who can wait that long is answered', async () => {
    const { box, session, woken } = await idle();
    const { mutedUntil } = box.json('mute 2s --agent api');
    const asking = box.start('ask --to api ready? --wait 1m');
    expect((await woken).code).toBe(2);
    expect(Date.now()).toBeGreaterThanOrEqual(mutedUntil);
    expect((await session.prompt(DOORBELL)).text).toContain('ready?');
    await session.exec('attend reply yes');
    expect(await asking.exited).toBe(0);
  });

  it('has a wake cancelled that was already on its way', async () => {
    const { box, session, woken } = await idle();
    box.attend('send --to api hello');
    await woken;
    box.attend('mute --agent api');
    expect((await session.prompt(DOORBELL)).json.decision).toBe('block');
    box.attend('unmute --agent api');
    expect((await session.prompt()).text).toContain('hello');
  });
});

it.each([
  ['mute api', 'use --agent NAME'],
  ['mute 8d', 'up to 7d'],
  ['mute', 'has no session to mute'],
  ['unmute --agent nobody', 'no agent is named "nobody"'],
])('refuses attend %s', (args, cause) => {
  expect(sandbox().attend(args)).toMatchObject({ code: 2, err: expect.stringContaining(cause) });
});
