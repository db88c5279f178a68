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
export async function main([, client = '', flag]: string[]): Promise<void> {
  await hook([client], { wait: flag === '--wait' });
  // Taking Node down in good order is a twentieth of a hook's time. Only a complaint may still be on its way out.
  if (harnessNamed(client.toLowerCase())) process.exit();
}
