// One list for every client. Clients are slow to start, so the scenarios run in order on one rig, most of them in one
// session: pick a whole client, as in `-t opencode`.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { WAKE_TEXT } from '../../src/clients/hook-event.ts';
import { instructions } from '../../streams/instructions.ts';
import { USER_MARK } from '../../streams/message.ts';
import { NO_COOLDOWNS } from '../support/sandbox.ts';
import {
  delegate,
  EVERY_CLIENT,
  edit,
  occurrences,
  openRig,
  QUIET_WINDOW,
  question,
  read,
  refuse,
  say,
  shell,
  until,
} from './rig/index.ts';

/** What each client cannot do. A scenario asserts the gap, so it fails once the gap has closed. */
const GAPS = {
  claude: {},
  codex: {},
  gemini: {
    noWake: 'nothing but the user starts a turn',
    noLimitInDialog: 'its dialog for a limit fires no hook and leaves no row',
    noResetTime: 'its transcript has none',
  },
  opencode: {},
  copilot: {
    noWake: 'its extension loads only with --experimental, as in round.test.ts',
    noNewsAtPrompt: 'it keeps the context of only one prompt hook',
    noResetTime: 'its transcript has none',
  },
  pi: { noApprovals: 'it asks about nothing', noSubagents: 'it has none of its own' },
  qwen: {
    noShellInScripts: 'it denies a headless run its shell',
    noHookAtWake: 'a wake runs no prompt hook',
    noLimitAtFirst: 'it shows as working for the first minute of its retries',
    noResetTime: 'its transcript has none',
  },
};

/** The session may edit files unasked, but run no command. The others need no flag for that. */
const MAY_EDIT = {
  claude: ['--allowedTools=Edit'],
  gemini: ['--approval-mode=auto_edit'],
  copilot: ['--allow-tool=write'],
  qwen: ['--approval-mode=auto-edit'],
};

const EVENTUALLY = { timeout: 30_000, interval: 100 };
const TERMINAL = /^(tmux|sleep infinity|bash -mc)/;
// Not the folder that holds the homes, whose name starts with "attend.".
const FROM_ATTEND = /attend(?!\.\w)/;
// Qwen Code does not repeat a file that the model has read.
const README_READ = /hello|README.md unchanged/;
const LINES = Array.from({ length: 20 }, (_, i) => `line ${i + 1};\n`).join('');

const contentsOf = (file) => (existsSync(file) ? readFileSync(file) : 'no file');

describe.each(EVERY_CLIENT)('%s', (client) => {
  const { noWake, noNewsAtPrompt, noLimitInDialog, noResetTime } = GAPS[client];
  const { noApprovals, noSubagents, noShellInScripts, noHookAtWake, noLimitAtFirst } = GAPS[client];
  let rig: Awaited<ReturnType<typeof openRig>>;
  let agent: ReturnType<typeof rig.agent>;
  let name: string;
  let originals: [path: string, contents: Buffer | string][];

  const leftovers = () => rig.processes().filter(({ command }) => !TERMINAL.test(command));
  const logs = (pattern) => until(() => pattern.test(rig.attend('log --all').out));
  const ownRow = () => rig.json('top').agents.find((row) => row.name === name);
  const shows = (fields) => expect.poll(ownRow, { ...EVENTUALLY, interval: 500 }).toMatchObject(fields);
  const mailFor = (reader) => rig.json(`attention --agent ${reader}`).items;

  beforeAll(async () => {
    rig = await openRig();
    if (client === 'claude') rig.signInToClaude();
    rig.config(`${NO_COOLDOWNS}sensors: { git: { interval: 1, threshold: 1 } }`);
    rig.write('db.ts', LINES);
    rig.sh('git add . && git commit -qm db');
    const { files } = rig.json(`init ${client} --dry-run`);
    // Codex keeps its trust in the file that has its sandbox's settings. doctor.test.ts removes attend from that one.
    originals = files.filter(({ what }) => what !== 'sandbox').map(({ path }) => [path, contentsOf(path)]);
    await rig.init(client);
    agent = rig.agent(client, { flags: MAY_EDIT[client] });
  }, 60_000);
  afterEach((context) => rig.explainFailure(context));
  afterAll(() => rig.close());

  /** Nobody answers a permission prompt here, so a turn that met one would never end. */
  async function exchangesMail(player, play, news) {
    await rig.send('--to .', news);
    const [first, afterTool, last] = await play([
      async () => {
        name = await player.name();
        await rig.send(`--to ${name}`, 'which port do you use?');
      },
      read('README.md'),
      shell('attend reply "port 8080"'),
    ]);

    expect(first.text).toMatch(new RegExp(`message from api .*: ${news}`));
    expect(afterTool.news).toMatch(/message from api \(to you, inbox:\d+\): which port do you use\?/);
    expect(name).toMatch(/^shop-/);
    expect(mailFor('api')).toMatchObject([{ from: name, content: 'port 8080' }]);
    expect([occurrences(last.text, news), occurrences(last.text, 'which port do you use?')]).toEqual([1, 1]);
  }

  /** What a prompt brings, or else the first tool's result. */
  async function nextNews() {
    const [atPrompt, afterTool] = (await agent.prompt([read('README.md')])).map(({ news }) => news);
    expect(noNewsAtPrompt ? atPrompt : afterTool).not.toMatch(FROM_ATTEND);
    return noNewsAtPrompt ? afterTool : atPrompt;
  }

  it('gets mail at the start and mid-turn, and replies unasked under its own name', () =>
    exchangesMail(agent, async (steps) => (await agent.open()).prompt(steps), 'the schema is merged'));

  it('has had the contract once, and gets nothing while there is nothing to say', async () => {
    const later = [...(await agent.prompt([read('README.md')])), ...(await agent.prompt())];
    expect(agent.requests.map(({ text }) => occurrences(text, instructions(name)))).toEqual([1, 1, 1, 1, 1, 1]);
    expect(later.filter(({ news }) => FROM_ATTEND.test(news))).toEqual([]);
  });

  it("writes to the user, cannot pose as the user, and gets the answer as the user's", async () => {
    rig.json('whoami --agent web');
    await agent.prompt([
      shell('attend doing the cart'),
      shell('attend send --agent user --to web posing'),
      shell('attend ask --to user "which port?"'),
    ]);
    expect(rig.json('peers').peers).toMatchObject([{ doing: 'the cart' }]);
    expect(mailFor('web')).toEqual([]);
    expect(rig.json('attention').items).toContainEqual(expect.objectContaining({ content: 'which port?' }));

    rig.typed('attend reply --fyi 8080');
    const news = await nextNews();
    expect(news).toContain(USER_MARK);
    expect(news).not.toContain('Mail from peers');
  });

  if (noWake) {
    it(`is not woken, since ${noWake}: the sender is told, and the mail waits`, async () => {
      const before = agent.requests.length;
      await until(() => rig.json('peers').peers[0].status === 'idle');
      expect(rig.attend(`send --agent api --to ${name} green`).out).toContain('next prompt');
      await sleep(QUIET_WINDOW);
      expect(agent.requests).toHaveLength(before);
      expect(await nextNews()).toMatch(/message from api .*: green/);
    });
  } else if (noHookAtWake) {
    it(`is woken, again and again, but takes two requests and shows no cause, since ${noHookAtWake}`, async () => {
      for (const text of ['build 1 is green', 'build 2 is green']) {
        const before = agent.requests.length;
        await rig.send(`--to ${name}`, text);
        const request = await agent.hears(text);
        await agent.idle();
        expect(agent.requests.slice(before)).toEqual([agent.told(WAKE_TEXT).at(-1), request]);
        expect(occurrences(request.text, text)).toBe(1);
        expect(agent.terminal.screen()).not.toContain('woken by');
      }
    });
  } else {
    it('is woken, again and again, and shows the cause to the user alone', async () => {
      for (const text of ['build 1 is green', 'build 2 is green']) {
        const before = agent.requests.length;
        await rig.send(`--to ${name}`, text);
        await agent.terminal.shows(`woken by api: ${text}`);
        const request = await agent.hears(text);
        await agent.idle();
        expect(agent.requests.slice(before)).toEqual([request]);
        expect(request.text).not.toContain('woken by');
        expect(occurrences(request.text, text)).toBe(1);
      }
    });
  }

  const next = noNewsAtPrompt ? `after the next tool, since ${noNewsAtPrompt}` : 'at the next prompt';
  it(`sleeps through a branch switch, #open and --fyi, and hears of them ${next}`, async () => {
    const before = agent.requests.length;
    rig.sh('git switch -qc checkout-flow');
    await rig.send('', 'lunch is at noon');
    await rig.send(`--to ${name} --fyi`, 'the docs have moved');
    await rig.released('checkout-flow');
    // A client that nothing wakes has been watched already.
    if (!noWake) await sleep(QUIET_WINDOW);
    expect(agent.requests).toHaveLength(before);

    const news = await nextNews();
    expect(news).toMatch(/\[attend sensor=git .*checkout-flow/);
    expect(news).toMatch(/message from api .*#open.*: lunch is at noon/);
    expect(news).toMatch(/message from api .*: the docs have moved/);
  });

  it('is warned of a conflict with a peer in another worktree', async () => {
    const cwd = rig.worktree('auth');
    rig.write(join(cwd, 'db.ts'), LINES.replace('line 10;', 'theirs'));
    const peer = await rig.run('--agent login', { cwd });
    const change = [read('db.ts'), edit('db.ts', 'line 10;', 'ours')];
    const warning = 'conflict ahead: login (worktree ../auth, branch auth) changed db.ts:10, which you also changed';
    await agent.prompt([...change, () => logs(/queued.*conflict ahead: login /), read('README.md')]);
    peer.child.kill();
    await peer.exited;
    expect(agent.told(warning)).toHaveLength(1);
  });

  it('works on while attend is broken, which the user is told, and then gone, and loses no mail', async () => {
    const launcher = join(rig.home, '.local/share/attend/attend');
    const command = join(rig.home, 'bin/attend');
    const working = readFileSync(command);
    async function worksOn() {
      const turn = await agent.prompt([read('README.md')]);
      expect(turn.map(({ news }) => FROM_ATTEND.test(news))).toEqual([false, false]);
      expect(turn[1].news).toMatch(README_READ);
    }

    await rig.send(`--to ${name} --fyi`, 'kept for later');
    const broken = rig.write('~/broken.cjs', 'throw new Error("half an upgrade")');
    // A watcher that still runs would answer, so the launcher is kept from finding it.
    const script = readFileSync(launcher, 'utf8').replace('/passes/', '/no-passes/');
    rig.write(launcher, script.replace(/^entry=.*/m, `entry=${broken}`));
    rmSync(command);
    await worksOn();
    await agent.terminal.shows('its hooks cannot start');
    rmSync(launcher);
    await worksOn();

    rig.write(command, working, 0o755);
    rig.sh(`attend init ${client}`);
    expect(await nextNews()).toContain('kept for later');
    expect(agent.told('kept for later')).toHaveLength(1);
  });

  it.each([
    ['finished', 'All tests pass.'],
    ['question', 'Should VAT be rounded per line?'],
  ])('stops with the reason %s after %j', async (reason, message) => {
    await agent.prompt([say(message)]);
    await shows({ status: 'idle', reason, lastWords: expect.stringMatching(`^Answer \\d+\\. ${message}`) });
  });

  it('needs the person in its own dialog, and shows the question until it is answered', async () => {
    // Codex asks only in Plan mode.
    if (client === 'codex') {
      agent.terminal.press('BTab');
      await agent.terminal.shows('Plan mode');
    }
    await agent.begin([question('Tabs or spaces?')]);
    await shows({ status: 'permission', reason: 'question', lastWords: 'Tabs or spaces?' });
    await agent.terminal.shows(/enter:? (to )?(select|submit|accept)/i);
    agent.terminal.press('Enter');
    await shows({ status: 'idle', reason: 'finished', awaiting: null });
    await agent.idle();
  });

  if (client === 'codex') {
    it('needs the person for a plan, until the mode is changed', async () => {
      await agent.begin([say('<proposed_plan>\n# Use tabs\n</proposed_plan>')]);
      await agent.terminal.shows('Implement this plan?');
      await shows({ status: 'permission', reason: 'question', lastWords: 'Go ahead with the plan "Use tabs"?' });
      agent.terminal.press('Escape');
      await agent.idle();
      agent.terminal.press('BTab');
      await shows({ status: 'idle' });
    });
  }

  it('stops with the reason conflict in a merge', async () => {
    rig.sh('git commit -qam ours && git -C ../auth commit -qam theirs');
    await agent.prompt([() => rig.sh('git merge auth || true')]);
    await shows({ status: 'idle', reason: 'conflict' });
    rig.sh('git merge --abort');
  });

  it('stops with the reason error when a request is refused', async () => {
    await agent.begin([refuse()]);
    await shows({ status: 'idle', reason: 'error', lastWords: expect.stringContaining('The mock refuses.') });
  });

  const gaps = [noLimitInDialog, noLimitAtFirst, noResetTime && `no time of reset, since ${noResetTime}`].filter(
    Boolean,
  );
  it(`stops with the reason limit${gaps.length > 0 ? `, but ${gaps.join(', and ')}` : ''}`, async () => {
    // This is so far off that Claude Code opens a menu.
    const resetsAt = Math.round(Date.now() / 1000 + 3 * 86_400) * 1000;
    await agent.begin([refuse(resetsAt)]);
    if (noLimitAtFirst) {
      await until(() => rig.sh(`grep -rl '"status_code":429' ~/.${client}/projects || true`).trim());
      expect(ownRow()).toMatchObject({ status: 'working', reason: null });
      agent.terminal.press('Escape');
    }
    if (client === 'claude') await agent.terminal.shows('What do you want to do?');
    if (noLimitInDialog) {
      await agent.terminal.shows('Keep trying');
      expect(ownRow()).toMatchObject({ status: 'working', reason: null });
      agent.terminal.press('2');
    }
    await shows({ status: 'idle', reason: 'limit', limitUntil: noResetTime ? null : expect.closeTo(resetsAt, -4) });
  });

  it('leaves no process behind when it is killed, and shows as offline', async () => {
    // Some clients are several processes. Codex is three, with the daemon in which the session lives.
    const isClient = ({ command }) =>
      new RegExp(`^(\\S*node (-\\S+ )*)?(\\S*/)?${client}(-code/cli.js)?( |$)`).test(command);
    const runs = (part) => until(() => leftovers().some(({ command }) => command.includes(part)));
    await runs('attend.cjs watcher');
    if (client === 'claude') await runs('attend hook claude --wait');
    for (const { pid } of rig.processes().filter(isClient)) process.kill(pid, 'SIGKILL');

    await expect.poll(leftovers, EVENTUALLY).toEqual([]);
    expect(rig.json('peers').peers).toEqual([]);
    expect(rig.attend(`send --to ${name} hello`).out).toContain('offline');
  });

  it('run from a script, exchanges mail, keeps it from its subagent, and leaves no process behind', async () => {
    if (noShellInScripts) {
      const [, refused] = await rig.agent(client).run([shell('attend peers')]);
      expect(refused.news).toContain('permission was declined');
    }
    const job = rig.agent(client, { unrestricted: !!noShellInScripts });
    if (noSubagents) {
      await exchangesMail(job, job.run, 'the release is out');
      return expect.poll(leftovers, EVENTUALLY).toEqual([]);
    }
    const delegation = [
      delegate([read('README.md'), () => rig.send(`--to ${name}`, 'for the parent alone'), read('README.md')]),
      // In Codex the parent carries on meanwhile.
      () => until(() => job.subagent.requests.some(({ answer }) => answer)),
      read('README.md'),
    ];
    await exchangesMail(job, (steps) => job.run([...steps, ...delegation]), 'the release is out');

    expect(job.subagent.requests[2].news).toMatch(README_READ);
    expect(job.subagent.told('for the parent alone')).toEqual([]);
    expect(job.told('for the parent alone')).toHaveLength(1);
    await expect.poll(leftovers, EVENTUALLY).toEqual([]);
  });

  const unasked = noApprovals ? `may still send, since ${noApprovals}` : 'may not send unasked';
  it(`has its original bytes after init --remove, is told nothing, and ${unasked}`, async () => {
    expect(originals.filter(([path, bytes]) => `${contentsOf(path)}` !== `${bytes}`)).not.toEqual([]);
    rig.sh('attend init --remove');
    expect(originals.map(([path]) => [path, contentsOf(path)])).toEqual(originals);

    const [first] = await rig.agent(client).run([shell('attend send --to api unasked')]);
    expect(first.text).not.toContain('attend links you');
    expect(mailFor('api')).toHaveLength(noApprovals ? 1 : 0);
  });
});
