// npm run soak [-- MINUTES [AGENTS]]: agents at work while their processes are killed at random.
import { randomInt } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { processesOf } from '../clients/rig/processes.ts';
import { until } from '../support/sandbox.ts';
import { claudeCall, clientSession } from '../support/session.ts';
import { query } from '../support/watchers.ts';
import { inSandbox, median, megabytesOf, openFilesOf, range, report } from './measure.ts';

const AGENTS = Number(process.argv[3] ?? 30);
const WORKTREES = 10;
// Their watchers are never killed, so that a leak has the whole run to show in.
const SPARED = 5;
const duration = Number(process.argv[2] ?? 10) * 60_000;
const pick = (list) => list[randomInt(list.length)];

await inSandbox(async (box) => {
  const trees = range(WORKTREES).map((t) => box.worktree(`w${t}`));
  const agents = range(AGENTS).map((i) => ({ name: `a${i}`, cwd: trees[i % WORKTREES], commits: i < WORKTREES }));
  const [confirmed, kills] = [[], { watcher: 0, command: 0, client: 0 }];
  let [working, sent] = [true, 0];

  const exec = ({ session }, command, input) => Promise.race([session.exec(command, input), session.client.exited]);

  // What a hook says goes to a file, as it would to a transcript that outlives its client.
  function hook(agent, event, fields = {}) {
    const payload = { session_id: agent.name, cwd: agent.cwd, hook_event_name: event, ...fields };
    return exec(agent, `attend hook claude >> ~/${agent.name}.heard`, JSON.stringify(payload));
  }

  async function start(agent, source) {
    agent.session = clientSession(box, 'claude', { id: agent.name, cwd: agent.cwd });
    agent.session.client.child.on('error', () => {});
    await hook(agent, 'SessionStart', { source });
  }

  async function work(agent) {
    const tool = (command) => hook(agent, 'PostToolBatch', claudeCall('Bash', { command }));
    for (await sleep(randomInt(10_000)); working; await sleep(randomInt(5000, 25_000))) {
      if (agent.session.client.code !== undefined) await start(agent, 'resume');
      await hook(agent, 'UserPromptSubmit', { prompt: 'go on' });
      // One edit in ten is of a line that all worktrees share, and so in conflict.
      const file = randomInt(10) === 0 ? 'README.md' : `${agent.name}.txt`;
      const edit = `echo ${++sent} >> ${file}${agent.commits ? ' && git add . && git commit -qm work' : ''}`;
      await exec(agent, edit);
      await tool(edit);
      const [to, text] = [pick(agents.filter((other) => other !== agent)).name, `note-${++sent}.`];
      if ((await exec(agent, `attend send --to ${to} ${text}`))?.code === 0) confirmed.push({ to, text });
      await tool('attend send');
      await hook(agent, 'Stop');
    }
  }

  const sparedWatchers = () =>
    query(box, `SELECT process FROM watchers WHERE agent_id <= ${SPARED}`).map(({ process }) =>
      Number.parseInt(process, 10),
    );

  async function killAtRandom() {
    for (; working; await sleep(randomInt(200, 1200))) {
      const kind = pick(['watcher', 'client', ...Array(6).fill('command')]);
      const pattern = kind === 'watcher' ? /attend\.cjs watcher (?![1-5]$)/ : /attend\.cjs (hook|send)/;
      const pids =
        kind === 'client'
          ? agents.slice(SPARED).flatMap(({ session: { client } }) => (client.code === undefined ? client.pid : []))
          : processesOf(box.home).flatMap(({ pid, command }) => (pattern.test(command) ? pid : []));
      try {
        if (pids.length > 0 && process.kill(pick(pids), 'SIGKILL')) kills[kind]++;
      } catch {
        // It has just ended by itself.
      }
    }
  }

  for (const agent of agents) {
    await start(agent, 'startup');
    await exec(agent, `attend begin ${agent.name}`);
  }
  const spared = sparedWatchers();
  const running = Promise.all([...agents.map(work), killAtRandom()]);
  const [samples, failures] = [[], new Set()];
  // The log keeps only its newest lines, so they are gathered as they come.
  function gatherFailures() {
    for (const log of ['failures.log.old', 'failures.log'].map((name) => `${box.state}/${name}`).filter(existsSync)) {
      for (const line of readFileSync(log, 'utf8').match(/.+/g) ?? []) failures.add(line);
    }
  }
  for (const _ of range(60)) {
    await sleep(duration / 60);
    gatherFailures();
    samples.push({ memory: median(spared.map(megabytesOf)), files: median(spared.map(openFilesOf)) });
  }
  working = false;
  await running;

  for (const agent of agents) {
    if (agent.session.client.code !== undefined) await start(agent, 'resume');
    for (const _ of range(3)) await hook(agent, 'UserPromptSubmit', { prompt: 'anything left?' });
  }
  await box.stop();
  await until(() => processesOf(box.home).length === 0).catch(() => {});

  const times = confirmed.map(({ to, text }) => readFileSync(`${box.home}/${to}.heard`, 'utf8').split(text).length - 1);
  const count = (value, detail = '') => ({ value, detail });
  const growth = (key) =>
    [samples.slice(20, 40), samples.slice(40)].map((third) => median(third.map((sample) => sample[key])));
  const [[memoryBefore, memory], [filesBefore, files]] = [growth('memory'), growth('files')];
  gatherFailures();
  const commits = box.sh('git rev-list --all --count').trim();
  console.log(
    `${AGENTS} agents for ${duration / 60_000} minutes: ${confirmed.length} sends, ${commits} commits; killed: ${JSON.stringify(kills)}`,
  );
  report('confirmed messages lost', count(times.filter((n) => n === 0).length), '', { atMost: 0 });
  report('messages repeated', count(times.filter((n) => n > 1).length), '');
  report('processes left', count(processesOf(box.home).length), '', { atMost: 0 });
  report('git lock files left', count(box.sh("find .git -name '*.lock'").split('\n').length - 1), '', { atMost: 0 });
  report(
    'faults in the store',
    count(query(box, 'PRAGMA integrity_check').filter((row) => row.integrity_check !== 'ok').length),
    '',
    { atMost: 0 },
  );
  report(
    'failures logged',
    count(failures.size, `${[...failures].filter((line) => line.includes('is locked')).length} for a busy store`),
    '',
  );
  report(
    "a watcher's memory, last third against the middle",
    count(memory / memoryBefore, `${memory.toFixed(0)} MB`),
    '×',
    { atMost: 1.05 },
  );
  report('its open files, last third against the middle', count(files - filesBefore, `${files} open`), '', {
    atMost: 0,
  });
});
