import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { changedLines, lineMarks } from '../../streams/sensors/stale-files.js';
import { SED_IN_PLACE } from '../support/environment.ts';
import { clientSession } from '../support/simulated/index.ts';
import { oneCheckout } from './agents.ts';

const PREFIX = '[attend sensor=overlap priority=medium] ';
const staleLines = (text) =>
  text
    .split('\n')
    .filter((line) => line.startsWith(PREFIX))
    .map((line) => line.slice(PREFIX.length));

async function afterReading(...files) {
  const all = await oneCheckout({ sensors: true });
  for (const file of files) await all.api.read(file);
  return { ...all, told: async () => staleLines(await all.api.hears()) };
}

describe('a file that has changed since an agent read it', () => {
  it('is named in the very next hook, with its lines, once for each reading', async () => {
    const { box, api, told } = await afterReading('src/db.ts');
    box.sh(`${SED_IN_PLACE} "5,7s/line/row/" src/db.ts`);
    expect(await told()).toEqual([
      'src/db.ts:5-7 changed since you read it (not by an agent). Read it again, and keep that change',
    ]);
    box.sh('echo more >> src/db.ts');
    expect(await told()).toEqual([]);
    await api.shell('cat src/db.ts');
    await api.stop();
    box.sh('rm src/db.ts');
    expect(staleLines((await api.prompt()).text)).toEqual([
      'src/db.ts was removed since you read it (not by an agent)',
    ]);
  });

  it("names a peer's edit or command, and puts many files in one line", async () => {
    const { box, web, told } = await afterReading('a.txt', 'b.txt', 'src/db.ts', 'src/cart.ts');
    await box.advance(6 * 60_000);
    await web.append('a.txt', 'web\n');
    expect(await told()).toEqual(['web edited a.txt, which you read 6m ago']);
    await web.run(`${SED_IN_PLACE} 1d b.txt`);
    box.sh('echo more | tee -a src/*');
    expect((await told()).sort()).toEqual([
      'src/cart.ts:21, src/db.ts:21 changed since you read them (not by an agent). Read them again, and keep those changes',
      'web edited b.txt, which you read 6m ago',
    ]);
  });

  it('counts from the latest reading, also of a file that had not changed in between', async () => {
    const { box, api, web, told } = await afterReading();
    await api.append('a.txt', 'api\n');
    for (const minutes of [10, 10, 6]) {
      await api.read('a.txt');
      await box.advance(minutes * 60_000);
    }
    await web.append('a.txt', 'web\n');
    expect(await told()).toEqual(['web edited a.txt, which you read 6m ago']);
  });

  it.each([
    ['sleep 0', 'not by an agent'],
    ['npm test', 'not by an agent'],
    ['tool', 'while your command ran'],
  ])('is named if the person saves it during %s', async (command, cause) => {
    const { box, api } = await afterReading();
    for (const name of ['npm', 'tool']) box.program(name, 'true');
    await api.append('a.txt', 'api\n');
    await api.ask(command);
    await box.advance(1000);
    box.sh(`${SED_IN_PLACE} 2d a.txt`);
    await box.advance(2000);
    expect((await api.shell(command)).text).toContain(`a.txt:2 changed since you edited it (${cause})`);
  });

  it("is named even under the agent's own later command or edit", async () => {
    const { box, api } = await afterReading('a.txt', 'b.txt');
    box.sh('echo saved >> b.txt');
    expect((await api.append('b.txt', 'api\n')).text).toContain('b.txt:21-22 changed since you read it');
    box.sh('echo saved >> a.txt');
    expect((await api.run('echo api >> a.txt')).text).toContain(
      'a.txt:21-22 changed since you read it (not by an agent)',
    );
  });

  it('is not named for its own commands and subagents, a touch, an output, or after a compaction', async () => {
    const { box, api } = await afterReading();
    box.sh('mkdir dist; echo one | tee dist/out.js server.log');
    for (const file of ['a.txt', 'b.txt', 'src/db.ts', 'dist/out.js', 'server.log']) await api.read(file);
    box.program('tool', 'echo tool >> a.txt');
    box.program('cargo', 'echo formatted >> a.txt');
    for (const command of [
      `${SED_IN_PLACE} 1d a.txt`,
      'cd src && echo x >> db.ts',
      'tool',
      'cargo fmt',
      'git checkout a.txt src',
    ])
      await api.run(command);
    await api.write('b.txt', 'by a subagent', { agent_id: 'sub' });
    box.sh('touch a.txt; chmod +x src/db.ts; echo two | tee -a dist/out.js server.log');
    await api.hears();
    await api.start('compact');
    box.sh('echo saved >> a.txt');
    await api.hears();
    expect(staleLines(api.heard)).toEqual([]);
  });

  it('has one edit refused until it is read again, in a client that does not see to that itself', async () => {
    const { box, api } = await afterReading('a.txt');
    const gemini = await clientSession(box, 'gemini').begin('gem');
    const call = (tool_name) => ({ tool_name, tool_input: { file_path: 'a.txt' } });
    const refusal = async () => (await gemini.hook('BeforeTool', call('write_file'), '--guard')).json.reason;
    await gemini.tools(call('read_file'));
    expect(await refusal()).toBeUndefined();
    await box.advance(6000);
    box.sh('echo saved >> a.txt');
    expect(await refusal()).toBe(
      '[attend] refused once: a.txt:21 changed since you read it (not by an agent). Read it again, and keep that change.',
    );
    expect(await refusal()).toBeUndefined();

    await gemini.tools(call('read_file'));
    box.sh('echo again >> a.txt');
    expect((await gemini.tools()).text).toContain('a.txt:22 changed');
    expect(await refusal()).toContain('a.txt:22 changed');

    await gemini.tools(call('read_file'));
    box.sh('echo once more >> a.txt');
    await gemini.tools(call('read_file'));
    expect(await refusal()).toBeUndefined();
    expect(
      (await api.hook('PreToolUse', { tool_name: 'Write', tool_input: { file_path: join(box.repo, 'a.txt') } })).out,
    ).toBe('');
  });
});

it.each([
  ['a b c', 'a B c', '2'],
  ['a b c', 'a c', '2'],
  ['a b c', 'a b', '2'],
  ['a a', 'a a a', '3'],
  ['a b c d', 'A b c D', '1-4'],
  ['a b', 'a b', undefined],
  ['a b', '', undefined],
])('the lines that differ between "%s" and "%s" are %s', (before, now, lines) => {
  const marksOf = (words) => lineMarks(Buffer.from(words && `${words.replaceAll(' ', '\n')}\n`));
  expect(changedLines(marksOf(before), marksOf(now))).toBe(lines);
});
