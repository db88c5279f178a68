import { until } from '../../support/sandbox.ts';
import { DEFAULT_TOKENS } from './model.ts';
import { hooksDone } from './processes.ts';
import { openTerminal } from './terminal.ts';

/**
 * One session of a client. Each of its `requests` to the model has `at`, `text` (all of the conversation that the
 * model did not write) and `news` (the part of that since the model last spoke).
 */
export function createAgent(box, model, client, { cwd = box.repo, unrestricted = false, flags: given = [] } = {}) {
  const flags = [...(unrestricted ? client.unrestricted : []), ...given];
  const conversation = () => {
    const requests = [];
    /** The requests that brought this text. */
    const told = (text) => requests.filter(({ news }) => news.includes(text));
    return { client, cwd, requests, told, tokens: DEFAULT_TOKENS };
  };

  const agent = {
    ...conversation(),
    subagent: conversation(),
    terminal: undefined,
    /** Chooses the step for a request that no script covers, such as a wake. By default the turn ends. */
    improvise: undefined,

    /** Plays a script in the client's non-interactive mode, to its exit. */
    async run(steps = []) {
      const script = model.addScript(agent, steps);
      const args = [...client.headless, script.prompt, ...flags];
      const running = box.spawn(client.name, args, { cwd, stdio: ['ignore', 'pipe', 'pipe'] });
      await until(() => running.code !== undefined);
      if (running.code !== 0)
        throw new Error(`${client.name} exited with ${running.code}: ${running.out}${running.err}`);
      return script.requests;
    },

    async open() {
      agent.terminal = openTerminal(box, [client.name, ...flags], cwd);
      await agent.idle();
      if (client.startsInBackground) await agent.name();
      return agent;
    },

    /** Types a script's prompt, and returns without waiting for the turn. */
    async begin(steps = []) {
      const script = model.addScript(agent, steps);
      await agent.terminal.enter(script.prompt);
      return script;
    },

    /** Plays a script in the terminal, and returns that turn's requests. */
    async prompt(steps = []) {
      const script = await agent.begin(steps);
      // The limit is per step, so a script may be of any length.
      for (let seen = 0; !script.answer; seen = script.requests.length) {
        await until(
          () => script.answer || script.requests.length > seen,
          () => `request ${seen + 1} of "${script.prompt}"`,
        );
      }
      await agent.idle();
      return script.requests;
    },

    idle: () =>
      until(
        () => {
          const [screen, last] = [agent.terminal.screen(), agent.requests.at(-1)];
          const answered = !last || (last.answer && screen.includes(last.answer));
          return answered && client.screen.ready.test(screen) && !client.screen.busy.test(screen);
        },
        () => `${client.name} to be idle`,
      ),

    /** Waits for the first request that brings this text. */
    hears: (text) =>
      until(
        () => agent.told(text)[0],
        () => `"${text}" to reach the model`,
      ),

    /** Waits until attend lists the session, which Codex starts only at its first prompt, and its start hook is over. */
    async name() {
      const name = await until(
        () =>
          box
            .json('peers')
            .peers.find((peer) => peer.reachable && peer.harness === client.name && peer.worktree === cwd)?.name,
        () => `attend to list ${client.name} in ${cwd}`,
      );
      await hooksDone(box.home);
      return name;
    },
  };
  model.agents.push(agent);
  return agent;
}
