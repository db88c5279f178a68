import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { waitingFor } from '../../src/sessions/wakes.js';
import { clientSession, NO_COOLDOWNS, openStore, query, sandbox } from '../support/simulated/index.ts';
import { NO_GIT_SENSORS, sandboxWithoutGit } from '../support/without-git.ts';

const ATTENDED = { env: { CLAUDE_CODE_SESSION_ATTENDED: '1' } };
const WAKE =
  '<task-notification>\n<summary>attend</summary>\n</task-notification>\n<system-reminder>\nFrom attend: news has arrived\n</system-reminder>';

async function armWaiter(box, session) {
  const waiter = session.spawnHook('stop', {}, '--wait');
  await box.advance(100);
  return waiter;
}

describe('an idle Claude Code session', () => {
  it('is woken by its one waiter, with no content, and the prompt hook delivers', async () => {
    const box = sandboxWithoutGit();
    const session = await clientSession(box, 'claude', ATTENDED).begin('api');
    const older = await armWaiter(box, session);
    const newer = await armWaiter(box, session);
    expect(older.code).toBe(0);
    await box.attend('send --to api hello');
    expect(await box.resultOf(newer)).toMatchObject({ code: 2, out: '', err: 'attend: news has arrived' });
    const { text, json } = await session.prompt(WAKE);
    expect(text).toContain('hello');
    expect(json.systemMessage).toMatch(/^attend: woken by \S+: hello$/);
  });

  it('has a stale wake cancelled, and never a prompt of the user', async () => {
    const box = sandboxWithoutGit();
    const session = await clientSession(box, 'claude', ATTENDED).begin('api');
    const waiter = await armWaiter(box, session);
    await box.attend('send --to api hello');
    await box.resultOf(waiter);
    await box.attend('attention --agent api');
    expect((await session.prompt(WAKE)).json.decision).toBe('block');
    for (const typed of [WAKE, `why ${WAKE}`, 'attend: news has arrived']) {
      expect((await session.prompt(typed)).out).toBe('');
    }
  });

  it("is woken by a high line of the user's own sensor", async () => {
    const box = sandbox();
    box.write('~/.config/attend/ci.sh', 'cat ~/ci');
    box.write('~/ci', '');
    box.config(`${NO_COOLDOWNS}sensors: { ci: { script: ci.sh, interval: 0.1 } }`);
    const session = await clientSession(box, 'claude', ATTENDED).begin('api');
    const waiter = await armWaiter(box, session);
    await box.advance(1000);
    box.write('~/ci', '5|CI is red');
    expect((await box.resultOf(waiter)).code).toBe(2);
    expect(await session.prompt(WAKE)).toMatchObject({
      text: '[attend sensor=ci priority=high] CI is red',
      json: { systemMessage: 'attend: woken by the ci sensor: CI is red' },
    });
  });

  it('has no waiter under claude -p', async () => {
    const box = sandboxWithoutGit();
    expect(await clientSession(box).hook('stop', {}, '--wait')).toMatchObject({ code: 0, out: '', err: '' });
  });
});

it('mail wakes by its address', async () => {
  const box = sandboxWithoutGit();
  await clientSession(box, 'gemini').begin('api');
  await box.attend('join deploy --agent api');
  const store = openStore();
  const [{ id }] = query(box, "SELECT id FROM agents WHERE name = 'api'");
  const reasons = [];
  for (const flags of ['', '--fyi --to api', '--fyi --channel deploy', '--channel deploy', '--to .']) {
    await box.attend(`send hi ${flags}`.trim());
    reasons.push(waitingFor(store, id).wake);
  }
  expect(reasons).toEqual([undefined, undefined, undefined, 'other', 'addressed']);
});

describe('an idle Codex session', () => {
  async function codexSession(config = '') {
    const box = sandbox();
    box.config(NO_GIT_SENSORS + config);
    box.write('~/bin/codex', '#!/bin/sh\necho "$@" >> ~/queued\n', 0o755);
    const session = await clientSession(box, 'codex').begin('api');
    await box.advance(1000);
    const file = join(box.home, 'queued');
    return { box, session, queued: () => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []) };
  }

  it('is woken within its budget; past it mail waits and the sender is told, until the user speaks', async () => {
    const { box, session, queued } = await codexSession('wake: { max_per_hour: 2 }');
    for (const count of [1, 2]) {
      await box.attend('send --to api thanks');
      expect(queued()).toHaveLength(count);
      await session.prompt('attend: news has arrived');
      await session.stop();
    }
    expect(queued()[0]).toBe(`queue --thread ${session.id} --message attend: news has arrived`);
    expect((await box.attend('send --to api more')).out).toContain('wake budget of api is spent');
    expect((await session.shell('attend reply welcome')).out).toBe('');
    expect((await session.stop()).out).toBe('');
    expect((await session.prompt('what is new?')).text).toContain('more');
    expect(queued()).toHaveLength(2);
    expect((await box.json('send --to api again')).recipients).toEqual([
      { name: 'api', live: true, wakeBudgetSpent: false },
    ]);
  });

  it('whose cache has lapsed is woken by mail to it alone', async () => {
    const { box, session, queued } = await codexSession();
    const info = { last_token_usage: { total_tokens: 9000 }, model_context_window: 400_000 };
    const row = { timestamp: new Date(box.now() - 2 * 3600_000), payload: { type: 'token_count', info } };
    box.write(session.transcript, `${JSON.stringify(row)}\n`);
    await box.attend('join deploy --agent api');
    await box.attend('send --channel deploy live');
    await box.advance(10_000);
    expect(queued()).toEqual([]);
    await box.attend('send --to api urgent');
    expect(queued()).toHaveLength(1);
  });
});
