import { firstValueFrom } from 'rxjs';
import { messageOf } from '../../../streams/format.js';
import { gitVersion } from '../../git/git.js';
import { isBranch } from '../../git/merge/trunks.js';
import type { Place } from '../../system/place.js';
import { type Check, warning } from './check.js';

export async function trunkProblem({ git }: Place, trunk: string | undefined): Promise<string | undefined> {
  if (!git || !trunk || (await firstValueFrom(isBranch(git.commonDir, trunk)))) return undefined;
  return `sensors.overlap.trunk is "${trunk}", but this repository has no such branch, so nothing is compared with the trunk`;
}

/** What keeps conflicts from being found. */
export async function checkGit(place: Place, trunk: string | undefined): Promise<Check[]> {
  try {
    const [{ version, merges }, problem] = [await firstValueFrom(gitVersion()), await trunkProblem(place, trunk)];
    const tooOld = `${version} cannot merge without a worktree, so overlaps are not checked for conflicts`;
    return [
      ...(merges ? [] : [warning('git', tooOld, 'install git 2.38 or newer')]),
      ...(problem ? [warning('trunk', problem, 'correct the name, fetch that branch, or remove the key')] : []),
    ];
  } catch (error) {
    return [warning('git', messageOf(error), 'make git status work here')];
  }
}
