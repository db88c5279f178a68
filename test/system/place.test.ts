import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { locate } from '../../src/system/place.js';
import { sandbox } from '../support/simulated/index.js';

describe('a linked worktree that has been located before', () => {
  it.each([
    ['has moved and been repaired', 'mv shop store && git -C store worktree repair', 'store'],
    ['has moved and left a link', 'mv shop store && ln -s store shop', 'store'],
    ['has gone', 'rm -r shop', 'web'],
    ['is another', 'rm -r web && git clone -q shop copy && git -C copy worktree add -q ../web', 'copy'],
  ])('is located anew when its repository %s', (_, script, project) => {
    const box = sandbox();
    const web = box.worktree('web');
    expect(locate(web).project).toBe(box.repo);
    box.sh(script, { cwd: box.home });
    expect(locate(web).project).toBe(join(box.home, project));
  });
});
