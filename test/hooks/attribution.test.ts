import { describe, expect, it } from 'vitest';
import {
  claudeCall,
  clientSession,
  NO_COOLDOWNS,
  occurrences,
  payloadsTaken,
  query,
  sandbox,
  until,
  watchersReady,
} from '../support/index.js';

const journal = (box, name) =>
  box.json(`log --agent ${name} --limit 500`).entries.filter(({ sensor }) => sensor !== 'peers');
const hasEntry = (box, name, part) =>
  until(
    () => journal(box, name).some(({ text, fate }) => text.includes(part) && fate !== 'held'),
    () => `${part} in ${JSON.stringify(journal(box, name))}`,
  );

function project() {
  const box = sandbox();
  box.config(`${NO_COOLDOWNS}sensors: { git: { interval: 0.3, threshold: 0.5 }, processes: { interval: 0.3 } }`);
  box.write('Makefile', 'test:\n\t@sleep 0.6\nfail:\n\t@sleep 0.6; false\n');
  box.sh('git add . && git commit -qm make');
  return box;
}

describe.each(['claude', 'codex', 'gemini'])('an agent in %s', (harness) => {
  it('is told nothing of its own twenty tool calls, and is told of a switch from another terminal', async () => {
    const box = project();
    const me = await clientSession(box, harness).begin('me');
    await watchersReady(box);
    await me.prompt();
    for (const round of [1, 2, 3, 4]) {
      await me.shell(`git switch -qc mine${round} && sleep 0.5`);
      await hasEntry(box, 'me', `→ mine${round}`);
      await me.shell(`echo ${round} > new${round}.ts`);
      await hasEntry(box, 'me', `new${round}.ts`);
      await me.shell(round % 2 ? 'make test' : 'make fail');
      if (round === 2) {
        box.sh('git switch -qc theirs');
        await me.shell('sleep 0.6');
        await hasEntry(box, 'me', '→ theirs');
      } else await me.shell('git add -A');
      await me.shell(`git add -A && git commit -qm "round ${round}"`);
      await hasEntry(box, 'me', `on ${round === 2 ? 'theirs' : `mine${round}`}`);
    }
    await me.stop();
    await me.prompt();
    expect(me.heard).toBe('[attend sensor=git priority=medium] branch changed: mine2 → theirs\n');
    expect(journal(box, 'me').filter(({ fate }) => fate === 'own').length).toBeGreaterThan(15);
  });
});

describe('a peer', () => {
  it('is named for its switch, its edit and its failed build, in its worktree alone', async () => {
    const box = project();
    const api = await clientSession(box).begin('api');
    const web = await clientSession(box).begin('web');
    await clientSession(box, 'claude', { cwd: box.worktree('far') }).begin('far');
    await watchersReady(box);
    await api.prompt();
    await api.shell('git switch -qc x');
    await api.tools(claudeCall('Write', { file_path: box.write('new.ts', '') }));
    await api.shell('make fail');
    await hasEntry(box, 'web', 'failure');
    await web.prompt();
    expect(web.heard).toContain('branch changed: main → x (by api)\n');
    expect(web.heard).toContain('1 new dirty file: new.ts (by api)\n');
    expect(web.heard).toMatch(/make exited \(failure, code 2\)\. Use .* \(by api\)\n/);
    expect(occurrences(web.heard, 'make exited')).toBe(1);
    expect(journal(box, 'far')).toEqual([]);
  });

  it("has a build told once when its shell writes the marker too, and none of the command's arguments kept", async () => {
    const box = project();
    const api = await clientSession(box).begin('api');
    await clientSession(box).begin('web');
    await watchersReady(box);
    await api.prompt();
    box.write(
      '~/bin/cargo',
      `#!/bin/sh\necho "cargo|101|$(date +%s)" > ${box.state}/last-build-status\nexit 101`,
      0o755,
    );
    await api.shell('cargo publish --token hunter2');
    await api.shell('attend build -- make test');
    await hasEntry(box, 'web', 'make exited');
    await hasEntry(box, 'api', 'make exited');
    const exits = (name) => journal(box, name).filter(({ text }) => text.includes('exited'));
    expect(
      exits('web')
        .map(({ text }) => text.replace(/\. Use.* steps/, ''))
        .sort(),
    ).toEqual(['cargo exited (failure, code 101) (by api)', 'make exited (success) (by api)']);
    expect(exits('api').map(({ fate }) => fate)).toEqual(['own', 'own']);
    await payloadsTaken(box);
    expect(query(box, 'SELECT subject FROM deeds').map(({ subject }) => subject)).toEqual(['cargo', 'make']);
  });
});
