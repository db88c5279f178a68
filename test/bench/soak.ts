// npm run soak [-- MINUTES [AGENTS]]: agents at work while their processes are killed at random.
import { randomInt } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { processesOf } from '../clients/rig/processes.ts';
import { occurrences, until } from '../support/sandbox.ts';
import { claudeCall } from '../support/session.ts';
import { query } from '../support/watchers.ts';
import { claudeIn } from './claude.ts';
import { inSandbox, range, report } from './measure.ts';

const AGENTS = Number(process.argv[3] ?? 50);
const WORKTREES = 10;
const VICTIMS = {
  watcher: /attend\.cjs watcher /,
  waiter: / hook claude --wait$/,
  command: /attend(\.cjs)? (hook claude$|send )/,
  client: /^claude /,
};
const BUSY = 'is locked';
const duration = Number(process.argv[2] ?? 10) * 60_000;
const pick = (list) => list[randomInt(list.length)];

await inSandbox(async (box) => {
  const claude = claudeIn(box);
  const trees = range(WORKTREES).map((t) => box.worktree(`w${t}`));
  const agents = range(AGENTS).map((i) => ({
    name: `a${i}`,
    cwd: trees[i % WORKTREES],
    commits: i < WORKTREES,
    sessions: [],
  }));
  const [confirmed, failures, kills] = [[], new Set(), { watcher: 0, waiter: 0, command: 0, client: 0 }];
  let [working, sent, wakes] = [true, 0, 0];

  const isAlive = ({ session }) => session.client.code === undefined;
  const exec = (agent, command) => isAlive(agent) && agent.session.exec(command);

  function arm(agent, event, fields) {
    agent.session.wait(event, fields).exited.then((code) => (agent.isWoken ||= code === 2));
  }

  /** Claude Code starts a waiter beside every hook but the one after tools. */
  async function hook(agent, event, fields = {}) {
    if (!isAlive(agent)) return;
    if (event !== 'PostToolBatch') arm(agent, event, fields);
    await agent.session.hook(event, fields);
  }

  async function start(agent, source) {
    agent.session = await claude.open(agent.name, agent.cwd, source);
    agent.sessions.push(agent.session);
    arm(agent, 'SessionStart', { source });
  }

  async function rest(agent, milliseconds) {
    for (const end = Date.now() + milliseconds; working && Date.now() < end; await sleep(100)) {
      if (!agent.isWoken) continue;
      agent.isWoken = false;
      wakes++;
      await hook(agent, 'UserPromptSubmit', { prompt: 'attend: news has arrived' });
      await hook(agent, 'Stop');
    }
  }

  async function work(agent) {
    const tool = (command) => hook(agent, 'PostToolBatch', claudeCall('Bash', { command }));
    for (await rest(agent, randomInt(10_000)); working; await rest(agent, randomInt(5000, 25_000))) {
      if (!isAlive(agent)) await start(agent, 'resume');
      await hook(agent, 'UserPromptSubmit', { prompt: 'go on' });
      // One edit in ten is of a line that all worktrees share, and so in conflict.
      const file = randomInt(10) === 0 ? 'README.md' : `${agent.name}.txt`;
      const edit = `echo ${++sent} >> ${file}${agent.commits ? ' && git add . && git commit -qm work' : ''}`;
      await exec(agent, edit);
      await tool(edit);
      const [to, text] = [pick(agents.filter((other) => other !== agent)), `note-${++sent}.`];
      const { code, err } = await exec(agent, `attend send --to ${to.name} ${text}`);
      if (code === 0) confirmed.push({ to, text });
      else if (err?.includes(BUSY)) failures.add(`${text} ${err.trim()}`);
      await tool('attend send');
      await hook(agent, 'Stop');
    }
  }

  async function killAtRandom() {
    for (; working; await sleep(randomInt(200, 1200))) {
      const kind = pick(['watcher', 'waiter', 'client', ...Array(6).fill('command')]);
      const victims = processesOf(box.home).filter(({ command }) => VICTIMS[kind].test(command));
      try {
        if (victims.length > 0 && process.kill(pick(victims).pid, 'SIGKILL')) kills[kind]++;
      } catch {
        // It has just ended by itself.
      }
    }
  }

  // The log keeps only its newest lines, so they are gathered as they come.
  function gatherFailures() {
    for (const log of ['failures.log.old', 'failures.log'].map((name) => `${box.state}/${name}`).filter(existsSync)) {
      for (const line of readFileSync(log, 'utf8').match(/.+/g) ?? []) failures.add(line);
    }
  }

  for (const agent of agents) {
    await start(agent, 'startup');
    await exec(agent, `attend begin ${agent.name}`);
  }
  const running = Promise.all([...agents.map(work), killAtRandom()]);
  for (const end = Date.now() + duration; Date.now() < end; await sleep(1000)) gatherFailures();
  working = false;
  await running;

  for (const agent of agents) {
    if (!isAlive(agent)) await start(agent, 'resume');
    for (const _ of range(3)) await agent.session.prompt();
  }
  // The watcher and the waiters must end by themselves.
  for (const { session } of agents) session.client.child.kill();
  await until(() => processesOf(box.home).length === 0).catch(() => {});
  gatherFailures();

  const times = confirmed.map(({ to, text }) => occurrences(to.sessions.map(({ heard }) => heard).join(''), text));
  const none = (measure, found, detail = '') => report(measure, { value: found.length, detail }, '', { atMost: 0 });
  const commits = box.sh('git rev-list --all --count').trim();
  const left = processesOf(box.home);
  console.log(
    `${AGENTS} agents for ${duration / 60_000} minutes: ${confirmed.length} sends, ${wakes} wakes, ${commits} commits; killed: ${JSON.stringify(kills)}`,
  );
  if (confirmed.length === 0) throw new Error('no send succeeded');
  none(
    'confirmed messages lost',
    times.filter((n) => n === 0),
  );
  report('messages repeated', { value: times.filter((n) => n > 1).length }, '');
  none('processes left', left, left[0]?.command);
  none('git lock files left', box.sh("find .git -name '*.lock'").match(/.+/g) ?? []);
  none(
    'faults in the store',
    query(box, 'PRAGMA integrity_check').filter((row) => row.integrity_check !== 'ok'),
  );
  none(
    'failures for a busy store',
    [...failures].filter((line) => line.includes(BUSY)),
  );
  report('failures of any kind', { value: failures.size }, '');
  for (const line of [...failures].slice(0, 5)) console.log(`  ${line}`);
});
