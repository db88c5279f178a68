import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { timeOfDay } from '../../streams/format.js';
import { oneCheckout } from '../guard/agents.ts';
import { clientSession, query, sandbox } from '../support/simulated/index.ts';
import { NO_GIT_SENSORS } from '../support/without-git.ts';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const ATTENDED = { env: { CLAUDE_CODE_SESSION_ATTENDED: '1' } };
const WAKE = 'attend: news has arrived';
// A stop settles, a burst is gathered, and the gap since the last notification passes.
const UNTIL_TOLD = 20_000;

function notifier(box, config = '') {
  const log = box.write('~/told', '');
  box.write('~/tell', `#!/bin/sh\necho "$1 | $2" >> '${log}'\n`, 0o755);
  box.config(`${NO_GIT_SENSORS}notify: { command: [~/tell] }\n${config}`);
  return async () => {
    await box.advance(UNTIL_TOLD);
    const told = readFileSync(log, 'utf8').split('\n').filter(Boolean);
    box.write('~/told', '');
    return told;
  };
}

async function project(config) {
  const box = sandbox();
  const told = notifier(box, config);
  async function working(name, options = {}) {
    const session = await clientSession(box, 'claude', { ...ATTENDED, ...options }).begin(name);
    await session.prompt();
    return Object.assign(session, {
      says: (words) => session.hook('stop', { last_assistant_message: words }),
      fails: (error) => session.hook('StopFailure', { error, last_assistant_message: `API Error: ${error}` }),
      row: async () => (await box.json('top')).agents.find((row) => row.name === name),
      async waiter() {
        const waiter = session.spawnHook('stop', {}, '--wait');
        await box.advance(100);
        return waiter;
      },
      statusLine(used_percentage, resetsAt) {
        const rate_limits = { five_hour: { used_percentage, resets_at: Math.round(resetsAt / 1000) } };
        return box.attend('statusline', { input: JSON.stringify({ session_id: session.id, rate_limits }) });
      },
    });
  }
  return { box, told, working, api: await working('api') };
}

describe('an agent that ends its turn with a question', () => {
  it('shows it everywhere, is notified once, and keeps no word past its next turn', async () => {
    const { box, api, told } = await project();
    await api.says(`${'Much was done. '.repeat(100)}\n\nShould VAT be rounded per line?`);
    const { status, reason, lastWords } = await api.row();
    expect([status, reason, lastWords.length <= 300]).toEqual(['idle', 'question', true]);
    expect((await box.attend('top')).out).toMatch(
      /1 needs you.*api .* question .*\napi {2}Should VAT be rounded per line\?/s,
    );
    expect((await box.attend('recap')).out).toMatch(/question +api .* asks: Should VAT be rounded per line\?/);
    expect((await box.json('peers')).peers).toMatchObject([{ status: 'idle', reason: 'question' }]);
    expect(await box.json('wait api')).toMatchObject({ status: 'idle', reason: 'question' });
    expect((await box.attend('statusline')).out).toBe('needs you: api (question)\n');
    expect(await told()).toEqual(['attend: api has a question | api: asks: Should VAT be rounded per line?']);
    await box.kill(box.watchers()[0].pid);
    await clientSession(box).start();
    expect(await told()).toEqual([]);

    await api.prompt('per line');
    expect(await api.row()).toMatchObject({ reason: null, lastWords: null });
    await box.advance(5000);
    expect(
      JSON.stringify(['sessions', 'notifications'].map((table) => query(box, `SELECT * FROM ${table}`))),
    ).not.toContain('VAT');
  });

  it('is not notified if the person has answered by then, and loses its words with its session', async () => {
    const { box, api, told } = await project();
    await api.says('Tabs?');
    await box.advance(2500);
    expect((await api.prompt('yes')).json.terminalSequence).toBeUndefined();
    expect(await told()).toEqual([]);
    await api.says('Really tabs?');
    await told();
    await api.end();
    expect(
      JSON.stringify(['sessions', 'notifications'].map((table) => query(box, `SELECT * FROM ${table}`))),
    ).not.toContain('tabs');
  });
});

it("notifies once when a project's last working agent has finished, and not for a wake that did no work", async () => {
  const { box, api, told, working } = await project();
  const web = await working('web');
  await api.says('All tests pass.');
  expect(await told()).toEqual([]);
  await web.says('Done.');
  expect(await told()).toEqual(['attend: web has finished | web: has finished, and no agent in shop is working']);
  expect(await box.attend('wait web')).toMatchObject({ code: 0, out: 'web has ended its turn.\n' });

  const waiter = await api.waiter();
  await box.attend('send --agent bo --to api thanks');
  await box.resultOf(waiter);
  await api.prompt(`<task-notification>\n</task-notification>\n<system-reminder>\n${WAKE}\n</system-reminder>`);
  await api.says('Noted.');
  expect([(await api.row()).reason, await told()]).toEqual(['finished', []]);
});

it.each(['rebase', 'merge', 'cherry-pick'])('calls a turn that ends in a stopped %s a conflict', async (operation) => {
  const { box, api, working } = await project();
  const web = await working('web');
  await web.says('Done.');
  await box.advance(1000);
  box.sh(
    'git checkout -qb side; echo a > README.md; git commit -qam a; git checkout -q -; echo b > README.md; git commit -qam b',
  );
  await api.shell(`git ${operation} side`);
  await api.says('That did not go through.');
  expect(await api.row()).toMatchObject({ reason: 'conflict', unfinished: operation });
  expect((await web.row()).reason).toBe('finished');
  box.sh(`git ${operation} --abort`);
  expect((await api.row()).reason).toBe('finished');
});

it.each([
  ['server_error', 'error', 'attend: api has failed | api: stopped on an error: API Error: server_error'],
  ['rate_limit', 'limit', 'attend: api is at its usage limit | api: stopped at its usage limit'],
])('a turn that fails with %s ends a wait with 3, and is notified once', async (error, reason, notification) => {
  const { box, api, told } = await project();
  const waiting = box.start('wait api --json');
  await box.advance(500);
  await api.fails(error);
  const { code, out } = await box.resultOf(waiting);
  expect([code, JSON.parse(out).reason]).toEqual([3, reason]);
  expect([await told(), await told()]).toEqual([[notification], []]);
});

describe('a usage limit', () => {
  it('is told once to each agent on the account, in any project, whatever old status lines say', async () => {
    const { box, api, working } = await project();
    box.sh('git init -q ../blog');
    const web = await working('web', { cwd: `${box.home}/blog` });
    const other = await working('other', { env: { CLAUDE_CONFIG_DIR: `${box.home}/work` } });
    const codex = await clientSession(box, 'codex').begin('codex');
    const reset = box.now() + HOUR;
    for (const percent of [89, 93, 40, 97]) {
      await api.statusLine(percent, reset);
      await box.advance(5000);
      for (const session of [api, web, other, codex]) await session.tools();
    }
    const warnings = ({ heard }) => heard.match(/used \d+% of its 5-hour limit, which resets at [^.]+/g);
    const warning = `used 93% of its 5-hour limit, which resets at ${timeOfDay(reset, box.now())}`;
    expect([api, web, other, codex].map(warnings)).toEqual([[warning], [warning], null, null]);
  });

  it('holds wakes until the reset, and tells senders so', async () => {
    const { box, api } = await project();
    const reset = Math.round(box.now() / 1000) * 1000 + 3 * MINUTE;
    await api.statusLine(100, reset);
    await api.fails('rate_limit');
    const waiter = await api.waiter();
    const until = `limit until ${timeOfDay(reset, box.now())}`;
    expect((await box.attend('send --agent bo --to api migrate')).out).toContain(`api is at its usage ${until}`);
    expect(await box.json('ask --agent bo --to api --wait 1m which?')).toMatchObject({ reason: 'limit' });
    expect((await box.attend('top')).out).toContain(until);
    await box.advance(reset - box.now() - 1000);
    expect(waiter.isAlive).toBe(true);
    await box.advance(8000);
    expect(waiter.code).toBe(2);
    const { text } = await api.prompt(WAKE);
    expect([text.includes('migrate'), text.includes('5-hour')]).toEqual([true, false]);
  });

  it.each([
    ['', false],
    ['wake: { after_limit: true }', true],
  ])('with the config %j, a turn that it cut off is resumed: %s', async (config, resumes) => {
    const { box, api } = await project(config);
    await api.fails('rate_limit');
    const waiter = await api.waiter();
    await box.advance(10_000);
    box.suspend(14 * MINUTE);
    await box.advance(10_000);
    expect(waiter.isAlive).toBe(true);
    await box.advance(2 * MINUTE);
    expect(waiter.isAlive).toBe(!resumes);
    expect((await api.prompt(WAKE)).text.includes('Go on where you stopped')).toBe(resumes);
  });
});

describe('an agent that is killed', () => {
  it('is notified once, and stays under ended until its work is committed', async () => {
    const { box, api, web } = await oneCheckout();
    const told = notifier(box);
    await api.append('a.txt', 'more\n');
    await web.append('b.txt', 'more\n');
    await web.end();
    await box.kill(api.client.pid);
    expect(await told()).toEqual([
      'attend: api has died | api: died in the middle of a turn, and left 1 uncommitted file',
    ]);
    expect((await box.json('top')).ended).toMatchObject([{ name: 'api', died: true, uncommitted: 1 }]);
    expect((await box.attend('recap')).out).toMatch(/died +api .* left 1 uncommitted file/);
    box.sh('git commit -qam rescued');
    expect((await box.json('top')).ended).toEqual([]);
  });

  it('stays for an open question, and is no news if it was idle with nothing open', async () => {
    const { box, api, told, working } = await project();
    const web = await working('web');
    await box.attend('ask --agent bo --to api which?');
    await api.tools();
    for (const session of [api, web]) await session.says('Done.');
    await told();
    for (const session of [api, web]) await box.kill(session.client.pid);
    expect(await told()).toEqual(['attend: api has died | api: died, and left 1 open question']);
    expect((await box.json('top')).ended).toMatchObject([{ name: 'api', questions: 1, unread: 0 }]);
  });
});

describe('a turn that a peer has caused', () => {
  const NOTICE = `<task-notification>\n</task-notification>\n<system-reminder>\n${WAKE}\n</system-reminder>`;

  async function ring(box, session, send) {
    const waiter = await session.waiter();
    await send();
    await box.resultOf(waiter);
  }

  async function wakeByMail(box, session, name = 'api') {
    await ring(box, session, () => box.attend(`send --agent bo --to ${name} hello`));
    await session.prompt(NOTICE);
  }

  it.each([true, false])('leaves a question open, which is told once (told before: %s)', async (wasTold) => {
    const { box, api, told } = await project();
    await api.says('Should VAT be rounded per line?');
    const before = wasTold ? await told() : [];
    for (const _ of [1, 2]) {
      await wakeByMail(box, api);
      await api.shell('attend reply thanks');
      await api.says('Noted.');
      before.push(...(await told()));
    }
    expect(await api.row()).toMatchObject({ reason: 'question', lastWords: 'Should VAT be rounded per line?' });
    expect(before).toEqual([expect.stringContaining('per line?')]);

    await wakeByMail(box, api);
    await api.shell('touch vat.ts');
    await api.says('I went with lines.');
    expect(await api.row()).toMatchObject({ reason: 'finished' });
  });

  it('is told if it opens a dialog with another question', async () => {
    const { box, api, told } = await project();
    await api.says('Tabs or spaces?');
    expect(await told()).toHaveLength(1);
    await ring(box, api, () => box.attend('send --to api tabs', { tty: true }));
    await api.prompt(NOTICE);
    await api.shell('touch vat.ts');
    const tool_input = { questions: [{ question: 'Which database?' }] };
    await api.hook('PermissionRequest', { tool_name: 'AskUserQuestion', tool_input });
    expect(await told()).toEqual([expect.stringContaining('Which database?')]);
  });

  it("leaves a question open when mail continues the turn, until the person's own mail answers it", async () => {
    const { box, api } = await project();
    await box.attend('send --agent bo --to api hello');
    await api.says('Tabs or spaces?');
    await api.says('Noted.');
    expect(await api.row()).toMatchObject({ reason: 'question', lastWords: 'Tabs or spaces?' });
    await ring(box, api, () => box.attend('send --to api tabs', { tty: true }));
    await api.prompt(NOTICE);
    await api.says('Tabs it is.');
    expect(await api.row()).toMatchObject({ reason: 'finished' });
  });

  it.each([
    ['only reads its mail', (web) => web.says('Noted.')],
    ['quits', (web) => web.end()],
  ])('does not hide that the last agent has finished, if it %s', async (_, endWeb) => {
    const { box, api, told, working } = await project();
    const web = await working('web');
    await web.says('Done.');
    await told();
    await wakeByMail(box, web, 'web');
    await api.says('All tests pass.');
    expect(await told()).toEqual([]);
    await endWeb(web);
    expect(await told()).toEqual([expect.stringContaining('api: has finished')]);
  });

  it('does not hide that the last agent has finished behind a question that was told before', async () => {
    const { box, api, told, working } = await project();
    const web = await working('web');
    await web.says('Tabs or spaces?');
    expect(await told()).toHaveLength(1);
    await wakeByMail(box, web, 'web');
    await api.says('All tests pass.');
    expect(await told()).toEqual([]);
    await web.says('Noted.');
    expect(await told()).toEqual([expect.stringContaining('api: has finished')]);
  });

  it("does not hide the end of the person's own turn by continuing it", async () => {
    const { box, api, told } = await project();
    await box.advance(1000);
    await box.attend('send --agent bo --to api hello');
    await api.says('The review found nothing.');
    await api.says('Noted.');
    expect(await told()).toEqual([expect.stringContaining('api: has finished')]);
  });

  it('is told if it fails anew after the person has mended an earlier failure', async () => {
    const { box, api, told, working } = await project();
    await working('web');
    await api.fails('authentication_failed');
    expect(await told()).toHaveLength(1);
    await api.prompt('logged in, go on');
    await api.says('Done.');
    await told();
    await wakeByMail(box, api);
    await api.fails('server_error');
    expect(await told()).toEqual([expect.stringContaining('server_error')]);
  });

  it.each(['Tabs?', 'Done.'])('repeats no notification if it is cancelled: %s', async (words) => {
    const { box, api, told } = await project();
    await api.says(words);
    expect(await told()).toHaveLength(1);
    await ring(box, api, () => box.attend('send --agent bo --to api hello'));
    await box.attend('mute --agent api');
    await api.prompt(NOTICE);
    expect(await told()).toEqual([]);
  });
});

it('forgets a used-up window once a later one shows, as after a login to another account', async () => {
  const { box, api, working } = await project();
  await api.statusLine(100, box.now() + 3 * HOUR);
  await box.advance(5000);
  await api.statusLine(2, box.now() + 5 * HOUR);
  const web = await working('web');
  await box.advance(5000);
  await web.tools();
  await web.fails('rate_limit');
  expect([web.heard.includes('your account'), (await web.row()).limitUntil]).toEqual([false, null]);
});

it('fails a wait for an agent that is killed in the middle of its turn', async () => {
  const { box, api } = await project();
  const waiting = box.start('wait api --json');
  await box.advance(500);
  await box.kill(api.client.pid);
  await box.advance(10_000);
  const { code, out } = await box.resultOf(waiting);
  expect([code, JSON.parse(out)]).toMatchObject([3, { status: 'ended', reason: 'error' }]);
});

it('takes a stopped merge in a shared worktree for the concern of the agent that began it', async () => {
  const { box, api, working } = await project();
  const web = await working('web');
  box.sh('git checkout -qb side; echo a > README.md; git commit -qam a');
  box.sh('git checkout -q -; echo b > README.md; git commit -qam b');
  await api.shell('git merge side');
  await box.advance(1000);
  await web.shell('git pull');
  for (const agent of [api, web]) await agent.says('That is all.');
  expect([(await api.row()).reason, (await web.row()).reason]).toEqual(['conflict', 'finished']);
});
