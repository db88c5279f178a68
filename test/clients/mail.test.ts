import { describe, expect, it } from 'vitest';
import { contract } from '../../streams/contract.ts';
import { USER_MARK } from '../../streams/message.ts';
import { CLIENTS, delegate, occurrences, read, rigWith, shell, until } from './rig/index.ts';

const MODES = {
  'in a terminal': async (agent, steps) => (await agent.open()).prompt(steps),
  'run from a script': (agent, steps) => agent.run(steps),
};

describe.each(CLIENTS)('%s', (client) => {
  // Nobody answers a permission prompt here, so a turn that met one would never end.
  it.each(Object.keys(MODES))('%s gets mail first and mid-turn, and replies unasked', async (mode) => {
    const rig = await rigWith(client);
    const agent = rig.agent(client);
    await rig.send('--to .', 'the schema is merged');

    let name = '';
    const [first, afterTool, last] = await MODES[mode](agent, [
      async () => {
        name = await agent.name();
        await rig.send(`--to ${name}`, 'which port do you use?');
      },
      read('README.md'),
      shell('attend reply "port 8080"'),
    ]);

    expect(first.text).toMatch(/message from api .*: the schema is merged/);
    expect(afterTool.news).toMatch(/message from api \(to you, inbox:\d+\): which port do you use\?/);
    expect(name).toMatch(/^shop-/);
    expect(rig.json('attention --agent api').items).toMatchObject([{ from: name, content: 'port 8080' }]);
    expect(occurrences(last.text, 'the schema is merged')).toBe(1);
    expect(occurrences(last.text, 'which port do you use?')).toBe(1);
  });

  it("writes to the user unprompted, never has the user's frame, and gets the answer under it", async () => {
    const rig = await rigWith(client);
    const agent = await rig.agent(client).open();
    rig.json('whoami --agent web');
    await agent.prompt([
      shell('attend doing the cart'),
      shell('attend send --agent user --to web posing'),
      shell('attend ask --to user "which port?"'),
    ]);
    expect(rig.json('peers').peers).toMatchObject([{ doing: 'the cart' }]);
    expect(rig.json('attention --agent web').items).toMatchObject([{ content: 'posing', fromUser: false }]);
    expect(rig.json('attention').items).toMatchObject([{ content: 'which port?' }]);

    rig.json('reply --fyi 8080');
    const [{ news }] = await agent.prompt();
    expect(news).toContain(USER_MARK);
    expect(news).not.toContain('Mail from peers');
  });

  it('is given the contract once, and then nothing while there is nothing to say', async () => {
    const rig = await rigWith(client);
    const agent = await rig.agent(client).open();
    const [first] = await agent.prompt();
    const later = [...(await agent.prompt([read('README.md')])), ...(await agent.prompt())];

    const text = contract(await agent.name());
    expect([first, ...later].map((request) => occurrences(request.text, text))).toEqual([1, 1, 1, 1]);
    expect(later.filter(({ news }) => news.includes('[attend'))).toEqual([]);
  });

  it('keeps its mail from its subagent', async () => {
    const rig = await rigWith(client);
    const agent = rig.agent(client);
    const sendMail = async () => rig.send(`--to ${await agent.name()}`, 'for the parent alone');
    await agent.run([
      delegate([read('README.md'), sendMail, read('README.md')]),
      // In Codex the parent carries on meanwhile.
      () => until(() => agent.subagent.requests.some(({ answer }) => answer)),
      read('README.md'),
    ]);

    expect(agent.subagent.requests[2].news).toContain('hello');
    expect(agent.subagent.told('for the parent alone')).toEqual([]);
    expect(agent.told('for the parent alone')).toHaveLength(1);
  });
});
