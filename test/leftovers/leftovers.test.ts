import { describe, expect, it } from 'vitest';
import { clientSession, openStore, sandbox } from '../support/simulated/index.ts';

const MB = 2 ** 20;

async function begun(kind = 'claude', options = {}) {
  const box = sandbox();
  const api = await clientSession(box, kind, { name: kind, ...options }).begin('api');
  return { box, api };
}

const marksOf = ({ kind, id, client }) =>
  ({
    claude: { CLAUDE_CODE_SESSION_ID: id, CLAUDE_PID: `${client.pid}` },
    codex: { CODEX_SESSION_ID: id },
    gemini: { GEMINI_CLI: '1' },
  })[kind];

/** A process that has the session's variables, and has lost its parent. */
const orphanOf = (box, session, argv, options = {}) =>
  box.process(argv, { parent: undefined, ...options, env: { ...marksOf(session), ...options.env } });

async function quit(box, session) {
  await session.end();
  await box.kill(session.client.pid);
}

const listed = async (box) => (await box.json('leftovers')).processes.map(({ program }) => program);

describe('attend leftovers', () => {
  it('lists what a session left once it has ended, and top and recap count it', async () => {
    const { box, api } = await begun();
    const npm = orphanOf(box, api, 'npm run dev --token=secret', { memory: 60 * MB });
    const vite = box.process('node /bin/vite', { parent: npm, memory: 300 * MB, ports: [5173, 80, 5173] });
    box.process('vite --mine', { ports: [5174] });
    expect(await listed(box)).toEqual([]);

    await quit(box, api);
    const common = { agent: 'api', project: box.repo, since: npm.startedAt };
    expect((await box.json('leftovers')).processes).toEqual([
      { ...common, pid: npm.pid, program: 'npm', memory: 60 * MB, ports: [] },
      { ...common, pid: vite.pid, program: 'vite', memory: 300 * MB, ports: [80, 5173] },
    ]);
    expect((await box.attend('leftovers')).out).toMatch(/api +vite +300 MB +80, 5173 +0s/);
    for (const view of ['top', 'recap']) {
      expect((await box.json(view)).leftovers).toBe(2);
      expect((await box.attend(view)).out).toContain('2 processes left running by ended sessions');
    }
    expect((await box.json(`leftovers --stop --project ${box.home}`)).processes).toEqual([]);
    expect([npm.isAlive, vite.isAlive]).toEqual([true, true]);
  });

  it("knows a killed session's, until it is resumed", async () => {
    const { box, api } = await begun();
    orphanOf(box, api, 'vite');
    await box.kill(api.client.pid);
    expect(await listed(box)).toEqual(['vite']);
    await clientSession(box, 'claude', { id: api.id }).start('resume');
    expect(await listed(box)).toEqual([]);
  });

  it('passes them on with the name', async () => {
    const { box, api } = await begun();
    orphanOf(box, api, 'vite');
    await quit(box, api);
    const heir = await clientSession(box).begin('api');
    expect(await listed(box)).toEqual([]);
    await quit(box, heir);
    expect(await listed(box)).toEqual(['vite']);
  });

  it('knows one with no telling variables only if it was seen below the client, and not by its pid', async () => {
    const { box, api } = await begun('gemini');
    const seen = box.process('nginx', { parent: api.client });
    const replaced = box.process('redis-server', { parent: api.client });
    orphanOf(box, api, 'unseen');
    await box.advance(31_000);
    await quit(box, api);
    await box.kill(replaced.pid);
    box.process('redis-server', { pid: replaced.pid });
    expect((await box.json('leftovers')).processes.map(({ pid }) => pid)).toEqual([seen.pid]);
    box.machine.bootId = 'boot-2';
    expect(await listed(box)).toEqual([]);
  });

  it("tells the sessions of Codex's daemon apart, and never lists the daemon", async () => {
    const { box, api } = await begun();
    const codex = clientSession(box, 'codex', { name: 'codex', env: marksOf(api) });
    Object.assign(codex.client.env, marksOf(api));
    await quit(box, api);
    await codex.hook('SessionStart', { source: 'startup' });
    box.process('mcp-server', { parent: codex.client, env: marksOf(api) });
    const shell = box.process('bash -c x', { parent: codex.client, env: { ...marksOf(api), ...marksOf(codex) } });
    box.process('cleared', { parent: shell });
    orphanOf(box, codex, 'vite', { env: marksOf(api) });
    await box.advance(31_000);
    await box.kill(shell.pid);
    expect(await listed(box)).toEqual([]);

    await codex.end();
    const { processes } = await box.json('leftovers');
    expect(processes.map(({ program }) => program)).toEqual(['cleared', 'vite']);
    expect(processes.map(({ agent }) => agent)).not.toContain('api');
  });

  it('does not take a long silence for an end', async () => {
    const { box, api } = await begun('codex');
    orphanOf(box, api, 'vite');
    box.suspend(13 * 3_600_000);
    await box.advance(10_000);
    expect(await box.json('peers')).toMatchObject({ peers: [] });
    expect(await listed(box)).toEqual([]);
  });

  it("leaves out attend's own, clients, and what a person uses", async () => {
    const { box, api } = await begun();
    const left = (argv, options) => orphanOf(box, api, argv, options);
    left('sleep 1', { parent: left('/bin/sh /home/pat/.local/share/attend/attend hook claude --wait') });
    left('sleep 5', { env: { ATTEND_LAUNCHED: 'timer' } });
    left('node /lib/attend.cjs relay');
    left('mcp-server', { parent: api.client });
    left('codex app-server');
    left('of-an-unknown-session', { env: { CODEX_SESSION_ID: 'unknown' } });
    const withClient = left('tmux');
    left('vim', { parent: withClient });
    await clientSession(box, 'claude', { parent: withClient }).start();
    left('-bash', { parent: left('screen'), tty: true });
    left('typed', { parent: box.process('zsh -l', { tty: true }), tty: true });
    const withLaterPane = left('zellij');
    left('node /lib/attend.cjs lock db -- postgres');
    left('chrome --type=renderer', { parent: left('chrome http://localhost:5173') });
    left('chrome --type=renderer', { parent: left('chrome --headless=new') });

    await api.end();
    await box.advance(3000);
    left('htop', { parent: withLaterPane, tty: true });
    left('started-later');
    expect(await listed(box)).toEqual(['attend', 'chrome', 'chrome']);
  });
});

describe('attend leftovers --stop', () => {
  it('ends those that it lists, the stubborn too, and spares one that has got a pid of theirs', async () => {
    const { box, api } = await begun();
    const [polite, stubborn, replaced] = ['a', 'b', 'c'].map((name) => orphanOf(box, api, name));
    stubborn.host.onSignal('SIGTERM', () => {});
    const users = box.process('a');
    await quit(box, api);

    const stopping = box.start('leftovers --stop');
    await box.advance(1000);
    const successor = box.process('c', { pid: replaced.pid });
    expect(await box.resultOf(stopping)).toMatchObject({ code: 0, out: expect.stringContaining('Ended 3 processes.') });
    expect([polite.code, stubborn.code, users.isAlive, successor.isAlive]).toEqual(['SIGTERM', 'SIGKILL', true, true]);
  });

  it('exits 1 if one survives', async () => {
    const { box, api } = await begun();
    const stuck = orphanOf(box, api, 'stuck');
    await quit(box, api);
    stuck.kill = () => {};
    const { code, out } = await box.attend('leftovers --stop --json');
    expect([code, JSON.parse(out)]).toMatchObject([1, { success: false, processes: [{ stopped: false }] }]);
  });

  it("is not led to the user's processes by a row of the store", async () => {
    const { box, api } = await begun();
    const terminal = box.process('xterm');
    const editor = box.process('emacs', { parent: terminal });
    openStore(box).run('UPDATE sessions SET process = ?', `${terminal.pid}|${terminal.start}|${terminal.namespace}`);
    await box.advance(31_000);
    await box.kill(terminal.pid);
    await box.kill(api.client.pid);
    expect((await box.json('leftovers --stop')).processes).toEqual([]);
    expect(editor.isAlive).toBe(true);
  });
});

it('tells the next agent of a leftover that holds a port of its worktree, and no other', async () => {
  const { box, api } = await begun();
  const [web, docs] = [box.worktree('web'), box.worktree('docs')];
  const { port } = await box.json('port', { cwd: web });
  const vite = orphanOf(box, api, 'vite', { ports: [5173] });
  box.process('worker', { parent: vite, ports: [5173] });
  const other = orphanOf(box, api, 'caddy', { ports: [port] });
  await quit(box, api);

  const heard = async (cwd) => (await clientSession(box, 'claude', { cwd }).start()).text.match(/\w+ \(pid .*? \d+/g);
  const caddy = `caddy (pid ${other.pid}, left by api) holds port ${port}`;
  expect(await heard(box.repo)).toEqual([`vite (pid ${vite.pid}, left by api) holds port 5173`, caddy]);
  expect(await heard(web)).toEqual([caddy]);
  expect(await heard(docs)).toBeNull();
});
