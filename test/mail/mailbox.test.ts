import fc from 'fast-check';
import { firstValueFrom } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { agentNamed } from '../../src/agents/agents.js';
import { cleanUp, countExpired } from '../../src/delivery/cleanup.js';
import { openMailbox } from '../../src/library/open-mailbox.js';
import { history } from '../../src/mail/history.js';
import { claimMail } from '../../src/mail/mailbox.js';
import { openStore, sandbox } from '../support/simulated/index.js';

const DAY = 86_400_000;

function setUp() {
  const box = sandbox();
  const [al, bo] = ['al', 'bo'].map((agent) => openMailbox({ agent, cwd: box.repo }, box.host()));
  const store = openStore();
  return { box, al, bo, store, boId: agentNamed(store, 'bo').id };
}

const contents = (mailbox) => mailbox.attention().items.map(({ content }) => content);

describe('claims', () => {
  it('keep mail from other readers until released, and for 30 s at most', () => {
    const { box, al, bo, store, boId } = setUp();
    al.send('hi', { to: 'bo' });
    const claim = claimMail(store, boId, { limit: 1 });
    expect(contents(bo)).toEqual([]);
    claim.release();
    expect(claimMail(store, boId, { limit: 1 }).messages).toHaveLength(1);
    box.suspend(30_000);
    expect(contents(bo)).toEqual(['hi']);
  });

  it('lapse with their holder', async () => {
    const { box, al, bo } = setUp();
    al.send('hi', { to: 'bo' });
    const reader = box.start('attention --json --agent bo');
    const meanwhile = [];
    reader.beforeOutput = () => {
      meanwhile.push(contents(bo));
      reader.kill('SIGKILL');
    };
    await box.settle();
    expect(meanwhile).toEqual([[]]);
    expect(contents(bo)).toEqual(['hi']);
  });
});

describe('retention', () => {
  it('keeps unread mail and its agent for ever, and removes the rest after 30 days', async () => {
    const { box, al, bo, store } = setUp();
    al.send('read', { to: 'bo' });
    al.send('chatter');
    bo.attention();
    al.send('unread', { to: 'bo' });
    al.send('for whoever comes', { to: box.repo });
    box.suspend(29 * DAY);
    expect(countExpired(store)).toEqual({ messages: 0, journal: 0, agents: 0 });
    box.suspend(400 * DAY);
    expect(await box.finish(cleanUp(store))).toEqual({ messages: 2, journal: 0, agents: 1 });
    expect(bo.attention().items).toMatchObject([{ content: 'for whoever comes' }, { content: 'unread', from: 'al' }]);
    expect(store.count("SELECT count(*) FROM search WHERE search MATCH 'chatter'")).toBe(0);
  });
});

describe('search', () => {
  it("takes the user's words as words", () => {
    const { al, store, boId } = setUp();
    for (const text of ['Café migration NOT done', 'migration\0 done', '迁移数据库完成']) al.send(text, { to: 'bo' });
    const found = (search) => history(store, boId, { search, limit: 9 }).map(({ id }) => id);
    expect(['migration NOT done', 'done', 'cafe', '数据库', 'migr*'].map(found)).toEqual([[1], [2, 1], [1], [3], []]);
    fc.assert(
      fc.property(fc.string({ unit: 'binary-ascii' }), (words) => Array.isArray(found(words))),
      { seed: 1 },
    );
  });
});

describe('openMailbox', () => {
  it('returns any body exactly as sent', () => {
    const { al, bo } = setUp();
    const text = fc
      .string({ unit: fc.nat(0xffff).map((code) => String.fromCharCode(code)) })
      .map((body) => `x\0${body}`);
    fc.assert(
      fc.property(
        fc.oneof(
          text,
          fc.array(fc.jsonValue()).map((value) => JSON.parse(JSON.stringify(value))),
        ),
        (body) => {
          al.send(body, { to: 'bo' });
          expect(contents(bo)).toEqual([body]);
        },
      ),
      { seed: 1, numRuns: 40 },
    );
  });

  it('emits new mail, and marks read only what its observer took', async () => {
    const { box, al, bo } = setUp();
    const first = firstValueFrom(bo.mail);
    const { id } = al.send('one', { to: 'bo' });
    al.send('two', { to: 'bo' });
    expect(await box.finish(first)).toMatchObject({ id, content: 'one' });
    expect(contents(bo)).toEqual(['two']);
    bo.reply(id, { ok: true });
    expect(al.attention().items).toMatchObject([{ content: { ok: true }, contentType: 'json', replyTo: id }]);
  });

  it('marks mail read only once an async observer has finished, however long that takes', async () => {
    const { box, al, bo, store } = setUp();
    const unread = () => store.count('SELECT count(*) FROM deliveries WHERE read_at IS NULL');
    const finishers = [];
    bo.mail.subscribe({ next: ({ content }) => new Promise((finish) => finishers.push([content, finish])) });
    for (const text of ['one', 'two']) al.send(text, { to: 'bo' });
    await box.advance(100_000);
    expect([finishers.map(([content]) => content), unread()]).toEqual([['one', 'two'], 2]);

    finishers[1][1]();
    await box.settle();
    expect(unread()).toBe(1);
    bo.close();
    await box.settle();
    finishers[0][1]();
    await box.settle();
    expect(unread()).toBe(0);
  });
});
