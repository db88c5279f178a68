import { HARNESSES, harnessNamed } from '../../harnesses/index.js';
import { hook as runHook } from '../../hooks/hook.js';
import { diagnose } from '../../system/output.js';

export default async function hook([client = '']: string[], { wait }: { wait?: boolean }): Promise<void> {
  const harness = harnessNamed(client.toLowerCase());
  if (harness) return runHook(harness, { waits: wait });
  // Exit code 2 would block the user's prompt, so a mistake is only told.
  diagnose(`unknown client ${JSON.stringify(client)}: expected ${HARNESSES.map(({ name }) => name).join(', ')}`);
}

/** For the quick bundle, which has no argument parser. */
export const main = ([, client = '', flag]: string[]): Promise<void> => hook([client], { wait: flag === '--wait' });
