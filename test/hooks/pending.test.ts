import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import {
  clientSession,
  sandbox,
  shortPathOpen,
  slotFolder,
  watchersReady,
  withWatcherPaused,
} from '../support/index.js';

describe('a hook whose payload the watcher has yet to take', () => {
  /** What the command gives right after that hook. Gemini cannot be woken, so a question to it gives up when it is idle. */
  async function after(hook, args, prepare = () => {}) {
    const box = sandbox();
    const api = await clientSession(box, 'gemini').begin('api');
    await watchersReady(box);
    await prepare(box, api);
    await shortPathOpen(box, api, 'gemini');
    return withWatcherPaused(box, async () => {
      await api[hook]();
      expect(readdirSync(slotFolder(box))).toHaveLength(1);
      return box.json(args);
    });
  }

  it.each(['wait api 10ms', 'ask --to api --wait 10ms ready?'])('has begun a turn, for %s', async (args) => {
    expect(await after('prompt', args)).toMatchObject({ reason: 'timeout' });
  });

  it('has begun a turn, for the receipt of a send', async () => {
    expect((await after('prompt', 'send --to api hello')).recipients).toEqual([
      { name: 'api', live: true, wakeBudgetSpent: false },
    ]);
  });

  it('has ended a permission prompt', async () => {
    async function askPermission(box, api) {
      await api.prompt();
      await api.hook('Notification', { notification_type: 'ToolPermission', details: { type: 'exec' } });
      await expect.poll(() => box.json('top').agents).toMatchObject([{ status: 'permission' }]);
    }
    expect(await after('tools', 'ask --to api --wait 10ms ready?', askPermission)).toMatchObject({ reason: 'timeout' });
  });
});
