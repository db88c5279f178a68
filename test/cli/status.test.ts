import { describe, expect, it } from 'vitest';
import { sandbox } from '../support/index.js';
import { response, sessionIn } from '../support/transcripts.js';

describe('attend status', () => {
  it('has no context without a session', () => {
    const box = sandbox();
    expect(box.json('status')).toEqual({
      success: true,
      schemaVersion: 1,
      agentId: 'pat',
      session: null,
      context: null,
      unread: { inbox: 0, channels: 0 },
      watcher: false,
      keepwarm: null,
      mutedUntil: null,
    });
  });

  it('shows the session, its context, the mail and the watcher', async () => {
    const box = sandbox();
    box.config('sensors: { -peers: }');
    sessionIn(box).append(response(340_000));
    box.attend('send --to api hello');
    box.attend('keepwarm on --agent api');
    await box.run('--agent api');
    expect(box.attend('status --agent api').out).toBe(`Agent     api
Session   Claude Code one, idle
Context   92% (340k of 367k tokens)
Unread    1 to you, 0 on channels
Watcher   running
Keepwarm  on
`);
  });

  it.each([
    ['window: 500000', { tokens: 340_000, window: 500_000, percent: 68 }],
    [`command: [echo, '{"tokens_used": 1, "tokens_total": 8}']`, { tokens: 1, window: 8, percent: 12 }],
  ])('counts as the sensor does with %s', (setting, context) => {
    const box = sandbox();
    box.config(`sensors: { context: { ${setting} } }`);
    sessionIn(box).append(response(340_000));
    expect(box.json('status --agent api').context).toEqual(context);
  });

  it("does not run a project's untrusted command", () => {
    const box = sandbox();
    sessionIn(box);
    box.write('.attend.yaml', 'sensors: { context: { command: [touch, ran] } }');
    expect(box.attend('status --agent api')).toMatchObject({ code: 0, err: expect.stringContaining('not trusted') });
    expect(box.sh('ls')).toBe('README.md\n');
  });
});
