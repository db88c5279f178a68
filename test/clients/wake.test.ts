import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { contract } from '../../streams/contract.ts';
import { occurrences, read, rigWith, until } from './rig/index.ts';

// After eight wakes in quick succession, Claude Code takes no more until the user's next message.
const WAKE_SPACING = 5000;

async function idleSession() {
  const rig = await rigWith('claude');
  const agent = await rig.agent('claude').open();
  await agent.prompt();
  const name = await agent.name();

  /** Returns the milliseconds from starting `attend send` to the one request that it causes. */
  async function wake(text) {
    const before = agent.requests.length;
    const sent = await rig.send(`--to ${name}`, text);
    const request = await agent.hears(text);
    await agent.idle();
    expect(agent.requests.slice(before)).toEqual([request]);
    return request.at - sent;
  }
  return { agent, name, wake };
}

describe('an idle Claude Code session', () => {
  it('is woken ten times in a row', async ({ annotate }) => {
    const { agent, name, wake } = await idleSession();
    const latencies = [];
    for (let i = 1; i <= 10; i++) {
      const [latency] = await Promise.all([wake(`build ${i} is green`), i < 10 && sleep(WAKE_SPACING)]);
      latencies.push(latency);
    }
    await annotate(`woken in ${latencies.join(', ')} ms`);
    expect(agent.requests).toHaveLength(11);
    expect(occurrences(agent.requests.at(-1).text, contract(name))).toBe(1);
  });

  it('is woken under the same name after /clear', async ({ annotate }) => {
    const { agent, name, wake } = await idleSession();
    await agent.terminal.enter('/clear');
    await until(() => !agent.terminal.screen().includes(agent.requests[0].answer));

    const latency = await wake('the build is green');
    await annotate(`woken in ${latency} ms`);
    expect(agent.requests[1].text).not.toContain('Carry out task');
    expect(occurrences(agent.requests[1].text, contract(name))).toBe(1);
  });

  it('is woken after Esc', async ({ annotate }) => {
    const { agent, wake } = await idleSession();
    const forever = () => new Promise(() => {});
    const { requests } = await agent.begin([read('README.md'), forever]);
    await until(() => requests.length === 2);
    agent.terminal.press('Escape');
    await agent.terminal.shows('Interrupted');

    const latency = await wake('the build is green');
    await annotate(`woken in ${latency} ms`);
  });
});
