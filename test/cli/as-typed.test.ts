import { describe, expect, it } from 'vitest';
import { sandbox } from '../support/index.js';

function withAgents(...names) {
  const box = sandbox();
  for (const name of names) box.attend(`whoami --agent ${name}`);
  return box;
}
const unread = (box, name) => box.json(`attention --agent ${name}`).items.map(({ content }) => content);

describe('a text that starts with a dash', () => {
  it('is text if it has a space in it, before or after the flags', () => {
    const box = withAgents('bo');
    const texts = [
      '- fixed\n- tested',
      '--- a/db.ts\n+++ b/db.ts',
      '--force=true is gone',
      '-h prints help',
      '--to whom?',
    ];
    for (const text of texts) box.attend(['send', text, '--to', 'bo']);
    box.attend(['--agent', 'al', 'ask', '--to', 'bo', '-1 or 0?']);
    expect(unread(box, 'bo')).toEqual([...texts, '-1 or 0?'].reverse());
    box.attend(['reply', '--agent', 'bo', '--re', 'inbox:6', '-1 it is']);
    expect(unread(box, 'al')).toEqual(['-1 it is']);
  });

  it("leaves a flag's value, a mistyped flag and a build's arguments as they were", () => {
    const box = withAgents('bo');
    box.attend(['send', '--to', 'bo', '--force push']);
    for (const search of [['--search', '--force push'], ['--search=force push']])
      expect(box.json(['inbox', '--agent', 'bo', ...search]).items).toHaveLength(1);
    expect(box.attend('send --too bo hi').code).toBe(2);
    expect(box.attend(['send', '- a list', '--help']).err).toContain('nothing was sent');
    expect(box.attend(['build', 'echo', '- a b']).out).toBe('- a b\n');
  });
});

describe("a first word that is an agent's name", () => {
  it.each([[['api', 'please rebase']], [['@API: please rebase']], [['api,', 'rebase']]])(
    'gets a hint in %j',
    (words) => {
      const box = withAgents('api');
      const hint = expect.stringContaining('--to api');
      expect(box.attend(['send', ...words])).toMatchObject({ code: 0, err: hint });
      expect(box.attend(['ask', ...words])).toMatchObject({ code: 2, err: hint });
    },
  );

  it("gets none with an address, or if it is the sender's own", () => {
    const box = withAgents('api', 'web');
    for (const args of ['--to web api is up', '--channel open api is up', '--agent api api is up', 'apis are up'])
      expect(box.attend(`send ${args}`)).toMatchObject({ code: 0, err: '' });
  });
});

describe('--agent', () => {
  it.each([
    ['attention', 'bakend', 'backend'],
    ['send hi', 'aip', 'api'],
    ['begin', 'Back-end', 'backend'],
    ['sensors', 'backedn', 'backend'],
  ])('to %s as %s gets a hint at %s', (command, typed, known) => {
    const { code, err } = withAgents(known).attend(`${command} --agent ${typed}`);
    expect([code, err]).toEqual([0, expect.stringContaining(`did you mean --agent ${known}?`)]);
  });

  it('gets no hint for a known name, a numbered sibling or another short name', () => {
    const box = withAgents('al', 'worker-1');
    for (const name of ['AL', 'bo', 'worker-2']) expect(box.attend(`whoami --agent ${name}`).err).toBe('');
  });

  it.each(['top', 'cleanup', 'config path', 'init claude --dry-run', 'show', 'show build-complete'])(
    'is of no use to %s, which says so and works',
    (command) => {
      const { code, out, err } = sandbox().attend(`${command} --agent api --json`);
      expect([code, JSON.parse(out).success]).toEqual([0, true]);
      expect(err).toMatch(/^attend: --agent has no effect on attend \w/);
    },
  );

  it('says which of two names counts', () => {
    const { out, err } = sandbox().attend('--agent api whoami --agent web');
    expect(err).toContain(`acting as ${out}`);
  });
});
