import { describe, expect, it } from 'vitest';
import { watchersReady } from '../support/watchers.ts';
import { QUIET_WINDOW, rigWith, shell, until } from './rig/index.ts';

const BUDGET = 3;
const MAIL = 'message from shop-';

async function politePair(clients) {
  const rig = await rigWith(...new Set(clients));
  rig.config(`wake: { max_per_hour: ${BUDGET} }`);
  const agents = [rig.agent(clients[0]), rig.agent(clients[1], { cwd: rig.worktree('cart') })];
  const names = [];
  for (const agent of agents) {
    await (await agent.open()).prompt();
    names.push(await agent.name());
    agent.improvise = ({ news }) => news.includes(MAIL) && shell('attend reply "thank you"');
  }
  await watchersReady(rig);

  const lastRequestAt = () => Math.max(...agents.map(({ requests }) => requests.at(-1).at));
  return {
    agents,
    names,
    deliveries: () => agents.map((agent) => agent.told(MAIL).length),
    unread: () => names.map((name) => rig.json(`attention --peek --agent ${name}`).counts.inbox),
    silence: () =>
      until(
        () => Date.now() - lastRequestAt() > QUIET_WINDOW,
        () => 'the agents to fall silent',
        60_000,
      ),
  };
}

// Two Codex sessions share one daemon, and must still be told apart.
describe.each([
  ['claude', 'claude'],
  ['claude', 'codex'],
  ['codex', 'codex'],
])('%s and %s, answering every message', (one, other) => {
  it('stop within the budget, and the rest waits for a prompt', async () => {
    const { agents, names, deliveries, unread, silence } = await politePair([one, other]);
    await agents[0].begin([shell(`attend send --to ${names[1]} "the build is green"`)]);
    await until(() => deliveries().every((count) => count >= BUDGET));
    await silence();

    expect(deliveries()).toEqual([BUDGET, BUDGET]);
    expect(unread()).toEqual([0, 1]);
    expect(agents[0].requests.at(-1).news).toContain(`wake budget of ${names[1]}`);

    const [{ news }] = await agents[1].prompt();
    expect(news).toMatch(new RegExp(`message from ${names[0]} .*: thank you`));
  });
});
