import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { describe, expect, it } from 'vitest';
import { frame } from '../../src/cli/top/frame.js';
import { clientSession, query, ROOT, sandbox, until } from '../support/index.js';

describe('attend top', () => {
  it('prints one frame when piped, with those who need the person first', async () => {
    const box = sandbox();
    const [al, bo, zed] = [
      await clientSession(box).begin('al'),
      await clientSession(box, 'codex', { cwd: box.worktree('auth') }).begin('bo'),
      await clientSession(box).begin('zed'),
    ];
    await bo.prompt();
    await bo.shell('echo a > README.md');
    await al.shell('echo b > README.md');
    await zed.hook('Notification', { notification_type: 'permission_prompt' });
    box.start('ask --agent al --to bo --wait 50s port?');
    await until(() => query(box, 'SELECT 1 FROM questions').length);

    const { code, out } = box.attend('top');
    expect(code).toBe(0);
    expect(out.split('\n').map((line) => line.replace(/ +/g, ' ').trim())).toEqual([
      'attend 3 agents · 1 working · 1 needs you · 1 conflict',
      '',
      'AGENT CLIENT PROJECT BRANCH STATE CONTEXT CACHE MAIL',
      'zed claude shop main permission - - ·',
      'al claude shop main waits: bo - - ·',
      'bo codex shop auth working - - 1',
      '',
      'CONFLICTS',
      'README.md:1 bo (auth) ↔ al (main)',
      '',
      'LATEST',
      expect.stringMatching(/^\d+s al → bo port\?$/),
      '',
    ]);
  });

  it('fits any screen, whatever the names and texts', () => {
    const text = fc.oneof(
      fc.string({ unit: fc.constantFrom(...'ab -é界한🙂'), maxLength: 70 }),
      fc.constant('设计'.repeat(30)),
      fc.constant('a\n\x1b[2Jb'),
    );
    const row = fc.record({
      ...{ name: text, project: text, branch: text, waitingOn: fc.array(text), harness: fc.constant('claude') },
      ...{
        status: fc.constantFrom('waiting', 'idle'),
        contextPercent: fc.nat(300),
        cacheWarmUntil: fc.nat(),
        unread: fc.nat(),
      },
    });
    const latest = fc.array(fc.record({ at: fc.nat(), agent: text, to: text, text }), { maxLength: 4 });
    const screen = fc.record({ columns: fc.integer({ min: 10, max: 200 }), rows: fc.integer({ min: 1, max: 30 }) });
    fc.assert(
      fc.property(fc.array(row, { maxLength: 4 }), latest, screen, (agents, latest, screen) => {
        const lines = frame({ agents, latest }, [], screen, 0).split('\n');
        expect(lines.length).toBeLessThanOrEqual(screen.rows);
        expect(lines.filter((line) => stringWidth(line) > screen.columns || line.includes('\x1b'))).toEqual([]);
      }),
      { numRuns: 60 },
    );
  });
});

describe('attend demo', () => {
  const leftBehind = (box) => [
    ...readdirSync(`${box.home}/tmp`).filter((name) => name !== '.keep'),
    ...readdirSync(box.home).filter((name) => name.startsWith('.')),
  ];
  function start(box) {
    box.write('~/tmp/.keep', '');
    return box.start('demo', { env: { TMPDIR: `${box.home}/tmp` } });
  }

  it('shows four real events and leaves nothing behind', async () => {
    const box = sandbox();
    const demo = start(box);
    expect(await demo.exited).toBe(0);
    expect(demo.out.match(/(?<=sensor=)\w+/g)).toEqual(['git', 'processes', 'peers', 'overlap', 'overlap', 'overlap']);
    const promised = readFileSync(`${ROOT}/README.md`, 'utf8').match(/^\[attend .*/gm);
    expect(demo.out.match(/(?<=web is told: ).*/g)).toEqual(promised);
    expect(demo.out).toContain('shortened');
    expect(leftBehind(box)).toEqual([]);
  });

  it('leaves nothing behind when interrupted', async () => {
    const box = sandbox();
    const demo = start(box);
    await until(() => demo.out.includes('branch changed'));
    demo.child.kill('SIGINT');
    await demo.exited;
    expect(leftBehind(box)).toEqual([]);
  });
});
