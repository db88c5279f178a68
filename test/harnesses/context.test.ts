import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { contextOf } from '../../src/harnesses/context.js';
import { priceOf } from '../../src/harnesses/prices.js';
import { sandbox } from '../support/index.js';
import { response, sessionIn } from '../support/transcripts.js';

describe('contextOf', () => {
  it.each([
    [{ modelWindow: 1e6 }, 340_000, { window: 400_000, percent: 85, guessed: false }],
    [{ modelWindow: 200_000 }, 99_999, { window: 200_000, percent: 49, guessed: false }],
    [{ modelWindow: null }, 100_000, { window: 200_000, percent: 50, guessed: true }],
    [{ modelWindow: null }, 240_000, { window: 400_000, percent: 60, guessed: false }],
    [{ modelWindow: null, contextWindow: 500_000 }, 100_000, { window: 500_000, percent: 20, guessed: false }],
  ])('with %j counts %d tokens as %j', (fields, tokens, expected) => {
    const box = sandbox();
    const session = sessionIn(box, fields);
    session.append(response(tokens));
    expect(contextOf(session.read(), box.repo)).toMatchObject({ tokens, ...expected });
  });

  it('reads an unchanged transcript once, and a grown one again', () => {
    const box = sandbox();
    const session = sessionIn(box);
    const context = () => contextOf(session.read(), box.repo);
    expect(context()).toBeUndefined();
    session.append(response(10_000));
    expect(context().cache).toBe(context().cache);
    session.append(response(20_000));
    expect(context().tokens).toBe(20_000);
  });

  it("follows Claude Code's settings, each over the one before, up to the model's window", () => {
    const box = sandbox();
    const session = sessionIn(box);
    session.append(response(10_000));
    onTestFinished(() => void vi.stubEnv('CLAUDE_CODE_AUTO_COMPACT_WINDOW', undefined));
    const windows = [
      () => box.write('~/.claude/settings.json', '{ "autoCompactWindow": 500000 }'),
      () => box.write('.claude/settings.json', '{ "autoCompactWindow": '),
      () => box.write('.claude/settings.json', '{ "autoCompactWindow": 600000 }'),
      () => box.write('.claude/settings.local.json', '{ "autoCompactWindow": 700000 }'),
      () => vi.stubEnv('CLAUDE_CODE_AUTO_COMPACT_WINDOW', '2000000'),
    ].map((change) => change() && contextOf(session.read(), box.repo).window);
    expect(windows).toEqual([500_000, 500_000, 600_000, 700_000, 1_000_000]);
  });
});

it.each([
  ['claude-opus-5-6', 8],
  ['claude-opus-5-6[1m]', 8],
  ['claude-opus-5', 10],
  ['claude-sonnet-5-20260801', 4],
  ['us.anthropic.claude-haiku-4-5-20251001-v1:0', 2],
  ['claude-opus-5-9', undefined],
  ['constructor', undefined],
])('prices a cache write on %s at %s', (model, dollars) => {
  expect(priceOf(model)?.cache_write).toBe(dollars);
});
