import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { query } from '../support/watchers.ts';
import { bareRig, edit, read, shell, until } from './rig/index.ts';

describe.each([
  ['claude', 'codex'],
  ['codex', 'claude'],
])('in their sandboxes, %s holds a claim', (first, second) => {
  it(`and ${second} is refused, warned, guarded, and served after the release`, async () => {
    const rig = await bareRig();
    rig.config('sensors:\n  overlap: { guard: true }\n');
    const sandbox = { enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false };
    rig.write('~/.claude/settings.json', JSON.stringify({ permissions: { defaultMode: 'default' }, sandbox }));
    await rig.init('claude', 'codex');
    rig.write('db/schema.sql', 'one;\n');
    rig.sh('git add . && git commit -qm db');
    const cwd = rig.worktree('cart');
    const open = (client, folder) => rig.agent(client, { cwd: folder, unrestricted: client === 'claude' }).open();
    const [holder, peer] = [await open(first, rig.repo), await open(second, cwd)];
    await Promise.all([holder.prompt(), peer.prompt()]);
    const [holderName, peerName] = [await holder.name(), await peer.name()];
    const holders = () => rig.json('claims').claims.map(({ agent }) => agent);
    const contents = (file) => readFileSync(`${cwd}/${file}`, 'utf8');

    await holder.prompt([shell('attend claim db --note renumbering')]);
    expect(holders()).toEqual([holderName]);

    const versions = [];
    const change = [edit('db/schema.sql', 'one;', 'mine;'), () => void versions.push(contents('db/schema.sql'))];
    const refused = shell("attend claim '**/*.sql' 2> refusal; echo $? >> refusal");
    await peer.prompt([refused, read('db/schema.sql'), ...change]);
    expect(contents('refusal')).toMatch(new RegExp(`${holderName} .*renumbering.*\n3\n$`, 's'));
    expect(peer.told(`before you edit: db/schema.sql is claimed by ${holderName}`)).toHaveLength(1);
    await holder.prompt();
    expect(holder.told('inside your claim')).toHaveLength(0);
    await peer.prompt(change);
    expect(versions).toEqual(['one;\n', 'mine;\n']);

    const waiting = peer.prompt([shell("attend claim '**/*.sql' --wait 1m")]);
    await until(() => query(rig, 'SELECT 1 FROM waits').length > 0);
    await holder.prompt([shell('attend release')]);
    expect(holder.told(`${peerName} edited db/schema.sql`)).toHaveLength(1);
    await waiting;
    await until(() => holders().join() === peerName);
  });
});
