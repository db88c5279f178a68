import crypto from 'node:crypto';
import { expect, it, onTestFinished, vi } from 'vitest';
import { isTrusted, trust } from '../../src/config/trust.ts';
import { sandbox } from '../support/simulated/index.ts';

it('hashes a large file again only once it has changed', async () => {
  const box = sandbox();
  const host = box.host();
  const file = box.write('tool', 'a'.repeat(2_000_000));
  const code = { project: box.home, file, text: '', runs: [{ sensor: 'ci', command: file, files: [file] }] };
  await box.advance(3000);
  trust(host, code);
  const hash = vi.spyOn(crypto, 'hash');
  onTestFinished(() => hash.mockRestore());
  const hashings = () => hash.mock.calls.filter(([, content]) => content.length === 2_000_000).length;
  expect([isTrusted(host, code), hashings()]).toEqual([true, 0]);
  box.write('tool', 'b'.repeat(2_000_000));
  expect([isTrusted(host, code), hashings()]).toEqual([false, 1]);
});
