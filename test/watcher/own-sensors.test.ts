import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { bellFolder } from '../../src/store/bells.js';
import { clientSession, NO_COOLDOWNS, sandbox } from '../support/simulated/index.ts';
import { SOON } from './support.ts';

const linesOf = (box, name) =>
  existsSync(join(box.home, name)) ? readFileSync(join(box.home, name), 'utf8').split('\n').slice(0, -1) : [];
async function started(box, ...folders) {
  const sessions = folders.map((cwd) => clientSession(box, 'claude', { cwd }));
  for (const session of sessions) await session.start();
  await box.advance(1000);
  return sessions;
}

describe('a script', () => {
  const LOGGING = 'echo "$ATTEND_PROJECT $ATTEND_WORKTREE $PWD" >> ~/runs; echo "3|ran in $(basename "$PWD")."';

  it.each([
    ['worktree', ['api', 'shop'], ['shop', 'shop', 'api']],
    ['project', ['shop'], ['shop', 'shop', 'shop']],
  ])('runs once a %s, and every agent there hears it', async (scope, places, heard) => {
    const box = sandbox();
    box.write('.attend.yaml', `sensors: { ci: { script: ./ci.sh, scope: ${scope}, interval: 1h, min_interval: 1h } }`);
    box.write('ci.sh', LOGGING);
    box.sh('git add . && git commit -qm ci');
    await box.attend('config trust');
    const sessions = await started(box, box.repo, box.repo, box.worktree('api'));
    for (const [i, session] of sessions.entries())
      expect((await session.tools()).text).toContain(`ran in ${heard[i]}.`);
    expect(linesOf(box, 'runs').sort()).toEqual(
      places.map((name) => `${box.repo} ${box.home}/${name} ${box.home}/${name}`),
    );
  });

  it('that consumes what it reports is heard by both agents, and a skipped repeat is in the journal', async () => {
    const box = sandbox();
    const queue = box.write('~/queue.sh', 'if rm ~/ticket 2>/dev/null; then echo "4|a ticket"; fi');
    const steady = box.write('~/steady.sh', 'echo "3|still red"');
    box.config(
      `${NO_COOLDOWNS}sensors: { queue: { script: ${queue}, interval: 0.2 }, ci: { script: ${steady}, interval: 0.2 } }`,
    );
    const sessions = await started(box, box.repo, box.repo);
    box.write('~/ticket', '');
    await box.advance(500);
    for (const session of sessions) expect((await session.tools()).text).toContain('a ticket');
    const agent = await sessions[0].name();
    const skipped = (await box.json(['log', '--agent', agent])).entries.filter(({ fate }) => fate === 'skipped');
    expect(skipped).toMatchObject([{ sensor: 'ci', text: 'still red' }]);
  });
});

it('neither a hook in one project nor trusting it stirs the watcher of another', async () => {
  const box = sandbox();
  const other = join(box.home, 'other');
  box.write('.attend.yaml', 'sensors: { ci: { script: ./ci.sh, interval: 1h, min_interval: 1h } }');
  box.write('ci.sh', 'basename "$PWD" >> ~/runs');
  box.sh('git add . && git commit -qm ci && git clone -q . ../other');
  await box.attend('config trust', { cwd: other });
  const [here] = await started(box, box.repo, other);
  const bells = () =>
    readdirSync(bellFolder(box.host(), other)).map((name) => [
      name,
      statSync(join(bellFolder(box.host(), other), name)).mtimeMs,
    ]);
  const before = bells();

  await box.attend('config trust');
  await box.advance(SOON);
  for (const hook of [here.prompt, here.tools, here.stop, here.end]) await hook();
  await box.advance(2 * SOON);
  expect([linesOf(box, 'runs'), bells()]).toEqual([['other', 'shop'], before]);
});
