import { describe, expect, it } from 'vitest';
import { afterHook, isOwnHook } from '../../src/agents/states.js';

const NOW = 5000;
const session = (more = {}) => ({ sessionId: 's', subagents: 0, rings: 1, ...more });
const event = (kind, more = {}) => ({ kind, sessionId: 's', cwd: '/', ...more });
const ANY_HOOK = { hookAt: NOW, subagents: 0, expiresAt: null };
const NEW_TURN = { status: 'working', turnAt: NOW, rungAt: null, rings: 0, continued: 0 };

describe('afterHook', () => {
  it.each([
    ['start', { cause: 'startup' }, { owesBriefing: 1, resetAt: NOW, status: 'idle', rungAt: null, rings: 0 }],
    ['start', { cause: 'clear' }, { owesBriefing: 1, resetAt: NOW, status: 'idle', rungAt: null, rings: 0 }],
    ['start', { cause: 'resume' }, { owesBriefing: 1, status: 'idle', rungAt: null, rings: 0 }],
    ['start', { cause: 'compact' }, { owesBriefing: 1, resetAt: NOW }],
    ['prompt', { author: 'human' }, { ...NEW_TURN, wakes: '[]', redRuns: 0 }],
    ['prompt', { author: 'wake' }, NEW_TURN],
    ['prompt', { author: 'machine' }, { status: 'working', rings: 0 }],
    ['tools', {}, { status: 'working' }],
    ['tools', { transcript: '/t', modelWindow: 9 }, { status: 'working', transcript: '/t', modelWindow: 9 }],
    ['permission', {}, { status: 'permission', awaiting: null, ownHookAt: undefined }],
    ['delegate', {}, { subagents: 1 }],
    ['stop', { ending: {} }, { status: 'idle', continued: 0, ending: '{}' }],
    ['halt', {}, { status: 'idle', continued: 0, ending: null }],
  ])('at its own %s with %j changes %j', (kind, more, changes) => {
    const statusSince = changes.status && NOW;
    expect(afterHook(session(), event(kind, more), NOW)).toEqual({
      ...ANY_HOOK,
      ownHookAt: NOW,
      statusSince,
      ...changes,
    });
  });

  it.each([{ subagent: true }, { sessionId: 'left' }])('takes only the time and a permission from %j', (other) => {
    const after = (kind) => afterHook(session(), event(kind, { ...other, transcript: '/t' }), NOW);
    expect([isOwnHook(event('tools', other), session()), isOwnHook(event('tools'), session())]).toEqual([false, true]);
    for (const kind of ['start', 'prompt', 'tools', 'stop']) expect(after(kind)).toEqual(ANY_HOOK);
    expect(after('permission')).toEqual({ ...ANY_HOOK, status: 'permission', statusSince: NOW, awaiting: null });
  });

  it.each([
    [1, 'delegate', [], 2, undefined],
    [2, 'tools', ['subagent'], 1, undefined],
    [1, 'tools', ['read'], 1, undefined],
    [2, 'tools', ['subagent', 'subagent'], 0, NOW],
    [0, 'tools', ['subagent'], 0, NOW],
    [2, 'permission', [], 2, undefined],
    [2, 'prompt', [], 0, NOW],
    [2, 'stop', [], 0, NOW],
  ])('of %i subagents, %s with %j leaves %i', (subagents, kind, kinds, left, ownHookAt) => {
    const after = afterHook(session({ subagents }), event(kind, { tools: kinds.map((kind) => ({ kind })) }), NOW);
    expect([after.subagents, after.ownHookAt]).toEqual([left, ownHookAt]);
  });

  it('renews an idle limit', () => expect(afterHook(session(), event('tools'), NOW, 60).expiresAt).toBe(NOW + 60));
});
