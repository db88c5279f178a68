import { existsSync, readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { SED_IN_PLACE } from '../support/environment.ts';
import { claudeCall } from '../support/simulated/index.ts';
import { agentIn, LINES, oneCheckout } from './agents.ts';

const DAY = 86_400_000;
const copies = async (box) => (await box.json('rescue')).snapshots;

describe('rescue', () => {
  it('tells the owner once, lists the copy, and puts it back as the work of its owner', async () => {
    const { box, api, web, contentOf } = await oneCheckout({ sensors: true });
    await api.append('src/db.ts', 'api\n');
    await box.advance(35_000);
    await api.hears();
    await web.insist('export TOKEN=secret && git reset --hard');
    await box.advance(35_000);
    expect(await api.hears()).toBe(
      '[attend sensor=guard priority=high] web discarded your changes to src/db.ts: attend rescue 1 brings them back',
    );
    expect(await copies(box)).toMatchObject([
      { id: 1, agent: 'web', worktree: box.repo, command: 'git reset --hard', files: ['src/db.ts'] },
    ]);
    expect((await box.attend('recap')).out).toContain("web discarded api's changes to src/db.ts: attend rescue 1");
    const folder = join(box.home, '.local/share/attend/rescue');
    for (const path of ['', ...readdirSync(folder, { recursive: true })])
      expect(statSync(join(folder, path)).mode & 0o077).toBe(0);

    await api.run('attend rescue 1');
    expect(contentOf('src/db.ts')).toBe(`${LINES}api\n`);
    expect(await box.attend('rescue 1')).toMatchObject({ code: 0, out: 'Put back 1 file in ~/shop: src/db.ts\n' });
    expect(await web.ask('git restore .')).toContain("api's");
  });

  it('leaves a file that has changed since, and writes it elsewhere', async () => {
    const { box, api, contentOf } = await oneCheckout();
    for (const file of ['a.txt', 'b.txt', 'src/db.ts']) await api.append(file, 'first\n');
    await api.run('git checkout . && echo same command >> src/db.ts');
    await api.append('a.txt', 'second\n');
    await api.run('git commit -qm second a.txt');
    expect(await box.attend('rescue 1')).toMatchObject({
      code: 3,
      out: expect.stringContaining(
        'Changed since, and left alone: a.txt, src/db.ts. To get the copy all the same: attend rescue 1 --to DIR',
      ),
    });
    expect(['a.txt', 'b.txt'].map(contentOf)).toEqual([`${LINES}second\n`, `${LINES}first\n`]);
    expect((await box.attend('rescue 1 --to ../old')).code).toBe(0);
    expect(contentOf('../old/a.txt')).toBe(`${LINES}first\n`);
    expect((await box.attend('rescue 1 --to .')).code).toBe(3);
    for (const args of ['9', 'x', '--to ../old', '1 --to a.txt'])
      expect((await box.attend(`rescue ${args}`)).code).toBe(2);
  });

  it('writes through no link that has taken the place of a folder', async () => {
    const { box, api } = await oneCheckout();
    await api.write('new/file.txt', 'new');
    await api.run('rm -r new');
    box.sh('mkdir ~/elsewhere; ln -s ~/elsewhere new');
    expect((await box.attend('rescue 1')).code).toBe(3);
    expect(readdirSync(join(box.home, 'elsewhere'))).toEqual([]);
  });

  it('keeps a staged version too, a large file, and no ignored file', async () => {
    const { box, api, contentOf } = await oneCheckout();
    await api.run('echo staged > a.txt && git add a.txt && echo later > a.txt && mkdir dist && touch dist/x .env');
    await api.run('head -c 3000000 /dev/urandom > large.bin && cp large.bin ~/large.bin');
    await api.run('git reset --hard && git clean -fdx');
    expect((await copies(box))[0].files).toEqual(['a.txt', 'large.bin']);
    expect((await box.attend('rescue 1')).out).toContain('Another version of a.txt was staged');
    box.sh('cmp large.bin ~/large.bin');
    await box.attend('rescue 1 --to ../old');
    expect(['a.txt', '../old/a.txt.staged'].map(contentOf)).toEqual(['later\n', 'staged\n']);
  });

  it('tells of a stash while the command still runs, and of none that was popped again', async () => {
    const { box, api, web } = await oneCheckout();
    for (const file of ['a.txt', 'b.txt', 'src/db.ts', 'src/cart.ts']) await api.append(file, 'api\n');
    await web.insist('git stash -q && git stash pop -q');
    expect([await api.hears(), await copies(box)]).toEqual(['', []]);
    for (const _ of [1, 2]) await web.ask('git stash && npm test');
    await web.exec('git stash');
    expect(await api.hears()).toContain('web stashed your changes to 4 files (stash@{0})');
    await web.tools(claudeCall('Bash', { command: 'git stash && npm test' }));
    expect(await api.hears()).toBe('');
    await api.run('git stash pop');
    expect(await copies(box)).toHaveLength(1);
  });

  it('brings back a dropped stash and a removed worktree, where they were', async () => {
    const { box, web, contentOf } = await oneCheckout();
    const ops = await agentIn(box, 'ops', { cwd: box.worktree('ops') });
    await ops.run('echo ops >> a.txt && echo new > new.txt && git stash -u');
    await web.insist('git stash drop');
    expect(await ops.hears()).toContain('web dropped a stash with your changes to a.txt and new.txt: attend rescue');
    await ops.run(`attend rescue ${(await copies(box))[0].id}`);
    await web.insist('git worktree remove --force ../ops');
    expect(existsSync(ops.cwd)).toBe(false);
    ops.cwd = box.repo;
    expect(await ops.hears()).toContain('web removed a worktree with your changes to a.txt and new.txt: attend rescue');
    expect((await box.attend(`rescue ${(await copies(box))[0].id}`)).out).toContain('no longer a git worktree');
    expect(['../ops/a.txt', '../ops/new.txt'].map(contentOf)).toEqual([`${LINES}ops\n`, 'new\n']);
  });

  it("tells the user of work that was no agent's", async () => {
    const { box, web } = await oneCheckout();
    box.sh('echo draft > notes.md');
    expect((await web.insist('git clean -f')).json.systemMessage).toBe(
      'attend: web discarded changes to notes.md that no agent was seen to make: attend rescue 1 brings them back',
    );
  });

  it('keeps up with an owner who works on while the command waits for approval, and says nothing if it is denied', async () => {
    const { box, api, web, contentOf } = await oneCheckout();
    await api.append('a.txt', 'one\n');
    for (const _ of [1, 2]) await web.ask('git restore .');
    await web.tools(claudeCall('Bash', { command: 'git restore .' }, 'Permission to use Bash has been denied.'));
    expect([await api.hears(), await copies(box)]).toEqual(['', []]);

    for (const _ of [1, 2]) await web.ask('git restore .');
    await web.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'git restore .' } });
    expect((await api.append('a.txt', 'two\n')).text).not.toContain('guard');
    await web.shell('git restore .');
    await box.attend(`rescue ${/attend rescue (\d+)/.exec(await api.hears())[1]}`);
    expect(contentOf('a.txt')).toBe(`${LINES}one\ntwo\n`);
  });

  it.each(['git reset --hard', 'rm -r src'])(
    'copies what first changes while %s waits for approval',
    async (command) => {
      const { box, api, web, contentOf } = await oneCheckout({ sensors: true });
      expect(await web.ask(command)).toBe('');
      await web.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command } });
      await api.append('src/db.ts', 'api\n');
      box.sh('echo saved >> src/cart.ts');
      await box.advance(2000);
      box.sh('echo again >> src/cart.ts');
      await box.advance(2000);

      const { json } = await web.shell(command);
      expect(json.systemMessage).toContain('changes to src/cart.ts that no agent was seen to make: attend rescue 1');
      expect(await api.hears()).toContain('web discarded your changes to src/db.ts: attend rescue 1');
      await box.attend('rescue 1');
      expect([contentOf('src/db.ts'), contentOf('src/cart.ts')]).toEqual([`${LINES}api\n`, `${LINES}saved\nagain\n`]);
    },
  );

  it.each([
    ['git restore .', 'npm publish'],
    ['git reset --hard side', 'git reset --hard side'],
    ['git checkout side -- a.txt', 'git checkout side -- b.txt'],
    ['rm a.txt', 'rm b.txt'],
  ])('keeps the copy of what %s has destroyed, while %s still awaits approval', async (command, awaited) => {
    const { box, api, web, contentOf } = await oneCheckout({ sensors: true });
    box.sh('git checkout -qb side && echo side > a.txt && git commit -qam side && git checkout -q -');
    await api.append('a.txt', 'api\n');
    for (const _ of [1, 2]) await web.ask(command);
    box.sh(command);
    if (awaited !== command) await web.ask(awaited);
    await web.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: awaited } });
    await box.advance(5000);
    await api.hears();
    await web.tools(claudeCall('Bash', { command }));
    await api.hears();

    expect(api.heard).toContain('your changes to a.txt: attend rescue 1');
    await box.attend('rescue 1');
    expect(contentOf('a.txt')).toBe(`${LINES}api\n`);
  });

  it('tells the person of a discarded change that they may have saved while a script ran', async () => {
    const { box, api, web, contentOf } = await oneCheckout({ sensors: true });
    box.program('tool', 'true');
    await web.read('a.txt');
    await api.append('b.txt', 'api\n');
    await api.ask('tool');
    await box.advance(1000);
    box.sh('echo saved >> a.txt');
    await box.advance(2000);
    await api.shell('tool');
    expect(await web.hears()).toContain("a.txt:21 changed since you read it (while api's command ran)");

    expect((await api.run('git restore .')).json.systemMessage).toBe(
      "attend: api discarded changes to a.txt that may be yours, made while an agent's script ran: attend rescue 1 brings them back",
    );
    await box.attend('rescue 1');
    expect(contentOf('a.txt')).toBe(`${LINES}saved\n`);
  });

  it("guards a command that Claude Code's Monitor tool would run", async () => {
    const { api, web } = await oneCheckout();
    await api.append('a.txt', 'api\n');
    expect(await web.ask('git restore .', { tool_name: 'Monitor' })).toContain("api's uncommitted changes to a.txt");
  });

  it('promises no copy that it cannot make, and keeps what it can', async () => {
    const { box, api, web } = await oneCheckout();
    await api.write('small.txt', 'small');
    await api.run('touch huge.bin');
    const grow = 'dd if=/dev/null of=huge.bin bs=1048576 seek=600';
    await api.ask(grow);
    truncateSync(join(box.repo, 'huge.bin'), 600 * 1024 * 1024);
    await api.shell(grow);
    expect(await web.ask('git clean -f')).toMatch(/run it again, but attend cannot copy all of it first\.$/);
    await web.run('git clean -f');
    expect(await api.hears()).toContain('attend rescue 1 brings some of them back');
    expect((await box.attend('rescue 1')).out).toContain('No copy could be made of huge.bin');

    box.sh('rm -r ~/.local/share/attend/rescue; touch ~/.local/share/attend/rescue');
    expect(await web.ask('rm small.txt')).not.toContain('will keep');
    await web.run('rm small.txt');
    expect(await api.hears()).toContain('small.txt, and attend has no copy');
  });

  it('lets copies go after 7 days, and the oldest past 500 MB, and uses no number twice', async () => {
    const { box, api } = await oneCheckout();
    const destroy = async () => {
      await api.write('scratch.txt', 'scratch');
      await api.run('rm scratch.txt');
    };
    for (const _ of [1, 2, 3]) await destroy();
    expect((await copies(box)).map(({ id }) => id)).toEqual([3, 2, 1]);
    box.sh(`${SED_IN_PLACE} 's/"size":7/"size":200000000/' ~/.local/share/attend/rescue/*/copy.json`);
    await box.attend('cleanup');
    expect((await copies(box)).map(({ id }) => id)).toEqual([3, 2]);
    box.suspend(7 * DAY);
    expect(await copies(box)).toEqual([]);
    await destroy();
    expect(readdirSync(join(box.home, '.local/share/attend/rescue'))).toEqual(['4', 'last-id']);
  });
});
