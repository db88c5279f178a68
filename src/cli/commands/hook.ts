import { HARNESSES } from '../../harnesses/index.js';
import { hook as runHook } from '../../hooks/hook.js';
import { diagnose } from '../../system/output.js';

/** The entry file runs the usual forms itself. Exit code 2 would block the user's prompt, so a mistake is only told. */
export default async function hook([client = '']: string[], { wait }: { wait?: boolean }): Promise<void> {
  const harness = HARNESSES.find(({ name }) => name === client.toLowerCase());
  if (harness) return runHook(harness, { waits: wait });
  diagnose(`unknown client ${JSON.stringify(client)}: expected ${HARNESSES.map(({ name }) => name).join(', ')}`);
}
