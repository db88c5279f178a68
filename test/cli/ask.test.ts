import { describe, expect, it } from 'vitest';
import { clientSession, occurrences, query, sandbox, until } from '../support/index.js';

/** Starts a wait, and returns once the question is in the store. */
async function asking(box, from, to, flags = '--wait 50s') {
  const count = () => query(box, 'SELECT 1 FROM questions').length;
  const before = count();
  const running = box.start(`ask --agent ${from} --to ${to} ${flags} port?`);
  await until(() => count() > before);
  return running;
}

function boxWith(...names) {
  const box = sandbox();
  for (const name of names) box.attend(`whoami --agent ${name}`);
  return box;
}

describe('attend ask --wait', () => {
  it('prints the reply, which no other reader gets, and leaves other mail alone', async () => {
    const box = boxWith('bo');
    const wait = await asking(box, 'al', 'bo');
    box.attend('send --agent al --to bo also-this');
    expect(box.json('attention --agent bo').items[1]).toMatchObject({ type: 'question', content: 'port?' });
    box.attend('send --agent bo --to al unrelated');
    wait.child.kill('SIGSTOP');
    box.attend('reply --agent bo 8080');
    expect(box.json('attention --agent al').items).toMatchObject([{ content: 'unrelated' }]);
    wait.child.kill('SIGCONT');
    expect(await wait.exited).toBe(0);
    expect(wait.out).toBe('message from bo (to you, inbox:4, re inbox:1): 8080\n');
    expect(box.json('attention --agent al').items).toEqual([]);
  });

  it('is answered privately, and at once, though the asker has since written on #open', async () => {
    const box = boxWith('bo');
    const wait = await asking(box, 'al', 'bo');
    box.attend('send --agent al hello-all');
    box.attend('attention --agent bo');
    expect(box.json('reply --agent bo 8080')).toMatchObject({
      id: 'inbox:3',
      recipients: [{ name: 'al', live: true }],
    });
    expect(await wait.exited).toBe(0);
  });

  it.each(['times out', 'is killed'])(
    'leaves the question open when it %s, and the late answer is mail',
    async (how) => {
      const box = boxWith('bo');
      const wait = await asking(box, 'al', 'bo', how === 'times out' ? '--wait 0.2 --json' : undefined);
      if (how === 'is killed') wait.child.kill('SIGKILL');
      expect(await wait.exited).toBe(how === 'times out' ? 3 : 'SIGKILL');
      if (wait.out) expect(JSON.parse(wait.out)).toMatchObject({ success: false, reason: 'timeout', id: 'inbox:1' });
      box.attend('reply --agent bo --re inbox:1 late');
      expect(box.json('attention --agent al').items).toMatchObject([{ content: 'late', replyTo: 'inbox:1' }]);
    },
  );

  it('names a cycle of three, and only the wait that closed it gives up', async () => {
    const box = boxWith('a', 'b', 'c');
    const [first, second, third] = [
      await asking(box, 'a', 'b'),
      await asking(box, 'b', 'c'),
      await asking(box, 'c', 'a'),
    ];
    expect(await third.exited).toBe(3);
    expect(third.err).toMatch(/deadlock.*c → a → b → c/);
    box.attend('reply --agent c --re inbox:2 two');
    box.attend('reply --agent b --re inbox:1 one');
    expect([await first.exited, await second.exited]).toEqual([0, 0]);
  });

  it.each([
    ['has ended', (session) => session.client.child.kill('SIGKILL')],
    ['permission prompt', (session) => session.hook('Notification', { notification_type: 'permission_prompt' })],
  ])('returns early: %s', async (reason, act) => {
    const box = sandbox();
    const session = await clientSession(box).begin('bo');
    const wait = await asking(box, 'al', 'bo');
    await act(session);
    expect([await wait.exited, wait.err]).toEqual([3, expect.stringContaining(reason)]);
  });

  it.each(['ask hi', 'ask --to bo --wait soon hi', 'ask --to bo --wait 0 hi', 'ask --to nobody hi'])(
    'refuses %s',
    (args) => {
      const box = boxWith('bo');
      expect(box.attend(args).code).toBe(2);
      expect(query(box, 'SELECT id FROM messages')).toEqual([]);
    },
  );
});

it('reminds both sides of an open question once after a reset, and never after its answer', async () => {
  const box = sandbox();
  const [al, bo] = [await clientSession(box).begin('al'), await clientSession(box).begin('bo')];
  await al.exec('attend ask --to bo which port?');
  expect((await bo.prompt()).text).toContain('a question awaits one');
  const reset = async (session) => {
    session.heard = '';
    for (const step of [() => session.start('compact'), session.prompt, session.tools]) await step();
    return session.heard;
  };
  const [owed, awaited] = [await reset(bo), await reset(al)];
  expect(owed).toMatch(/you owe al an answer \(attend reply --re inbox:1 TEXT\).*: which port\?/);
  expect(awaited).toMatch(/you await bo's answer to inbox:1.*: which port\?/);
  expect([owed, awaited].map((text) => occurrences(text, 'which port?'))).toEqual([1, 1]);
  await bo.exec('attend reply 8080');
  expect((await reset(bo)) + (await reset(al))).not.toContain('which port?');
});
