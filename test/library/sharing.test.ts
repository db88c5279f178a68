import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT, sandbox } from '../support/index.js';

function outcomeOf(body) {
  const box = sandbox();
  const script = `import { execSync } from 'node:child_process';
    import { setTimeout as pause } from 'node:timers/promises';
    import { openSharing } from '${join(ROOT, 'dist/lib/src/index.js')}';
    const [al, bo] = ['al', 'bo'].map((agent) => openSharing({ agent }));
    const failure = (promise) => promise.then(() => 'none', (error) => error.reason ?? error.name);
    console.log(JSON.stringify(await (async () => { ${body} })()));
    al.close();
    bo.close();`;
  return JSON.parse(box.sh(`node ${box.write('~/main.mjs', script)}`));
}

it('locks out the same process, and lets in nested calls and children', () => {
  const body = `let sum = 0;
    const add = async () => { const before = sum; await pause(2); sum = before + 1; };
    await Promise.all(Array.from({ length: 12 }, () => al.lock('n', add)));
    const child = ({ env }) => execSync('attend lock n --wait 0 -- echo in', { env: { ...process.env, ...env } });
    const nested = await al.lock('n', () => al.lock('n', child, { wait: 0 }));
    return [sum, \`\${nested}\`, await failure(al.lock('n', () => JSON.parse(''))), al.ledger().holds];`;
  expect(outcomeOf(body)).toEqual([12, 'in\n', 'SyntaxError', []]);
});

it('shares ports, claims and notes with the commands, and says why it gave up', () => {
  const body = `const samePort = (await al.port('web')) === Number(execSync('attend port web'));
    await al.claim('src/**');
    await bo.claim('docs/**');
    const held = await failure(bo.claim('src/a.ts'));
    const first = bo.claim('src/a.ts', { wait: 9000 });
    const cycle = await failure(al.claim('docs/a.md', { wait: 9000 }));
    const released = al.release();
    await first;
    const taking = bo.notes.take('jobs/', { wait: 9000 });
    al.notes.set('jobs/1', { n: 1 });
    const { content } = await taking;
    const bad = await failure(al.notes.get('x', { wait: -1 }));
    const left = al.notes.list();
    const closed = failure(al.notes.get('never', { wait: 9000 }));
    al.close();
    return [samePort, held, cycle, released, content, bad, left, await closed];`;
  expect(outcomeOf(body)).toEqual([true, 'held', 'deadlock', ['src/**'], { n: 1 }, 'InputError', [], 'AbortError']);
});
