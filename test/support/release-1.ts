import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from './sandbox.ts';

const RELEASE_1 = '26009cd';

/** A shallow clone or an archive lacks that commit. */
export const hasRelease1 = spawnSync('git', ['cat-file', '-e', RELEASE_1], { cwd: ROOT }).status === 0;

/** Returns the folder of the built checkout. */
export function buildRelease1() {
  const cwd = mkdtempSync(join(tmpdir(), 'release-1-'));
  const input = execFileSync('git', ['archive', RELEASE_1], { cwd: ROOT, maxBuffer: 2 ** 28 });
  execFileSync('tar', ['-x'], { cwd, input });
  // log-update is among the development packages only for this build.
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  execFileSync(process.execPath, ['esbuild.config.mjs'], { cwd });
  return cwd;
}
