import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect, it } from 'vitest';
import { ENTRY, ROOT, sandbox } from '../support/index.js';

const unread = (box) => box.json('attention --agent bo').items.map(({ content }) => content);

it('a full disk, a closed pipe and an observer that throws each leave the mail unread', async () => {
  const box = sandbox();
  box.attend('whoami --agent bo');
  box.attend('send --to bo kept');

  const limited = `ulimit -f 200; trap '' XFSZ; exec node ${ENTRY} send --to bo -`;
  const sent = spawnSync('bash', ['-c', limited], { env: box.env, input: 'x '.repeat(125_000), encoding: 'utf8' });
  expect([sent.status, sent.stderr]).toEqual([1, expect.stringMatching(/^attend: .*disk.* full.*\n$/)]);

  if (existsSync('/dev/full')) expect(() => box.sh('attend attention --agent bo > /dev/full')).toThrow('no space left');
  const reader = box.start('attention --agent bo');
  reader.child.stdout.destroy();
  expect(await reader.exited).toBe(1);

  for (const observer of ['() => {', 'async () => { await new Promise((later) => setTimeout(later, 20));']) {
    const program = box.write(
      'crash.mjs',
      `import { openMailbox } from '${ROOT}/dist/lib/src/index.js';
      openMailbox({ agent: 'bo' }).mail.subscribe(${observer} throw new Error('broken'); });`,
    );
    expect(box.sh(`node ${program} 2>&1 || true`)).toContain('Error: broken');
  }
  expect(unread(box)).toEqual(['kept']);
});
