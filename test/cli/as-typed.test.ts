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
    box.attend(['reply', '--agent', 'bo', '-1 it is']);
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

describe('--agent', () => {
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
