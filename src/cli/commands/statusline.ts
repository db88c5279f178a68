import { Store } from '../../store/store.js';
import { BusyStoreError } from '../../store/store-error.js';
import { statOf } from '../../system/files.js';
import { readStdin } from '../../system/input.js';
import { parseObject } from '../../system/json.js';
import { isSwitchedOff } from '../../system/off-switch.js';
import { writeOut } from '../../system/output.js';
import { statePath } from '../../system/paths.js';
import type { CommonOptions } from '../options.js';
import { report } from '../output/report.js';
import { type Glance, glance, NOTHING } from '../statusline/glance.js';
import { lineOf } from '../statusline/line.js';

const MAX_INPUT_BYTES = 1024 * 1024;
const TIMEOUT = 500;

/** Without --json, it prints one line and exits 0 whatever fails. */
export default async function statusline(_args: string[], options: CommonOptions): Promise<void> {
  const [sessionId, off] = [await sessionIdOnStdin(), isSwitchedOff()];
  const look = (): Glance => (off ? NOTHING : readStore({ name: options.agent, sessionId }));
  if (options.json) return report(options, { ...look(), off }, () => '');
  let line: string;
  try {
    line = off ? 'attend off' : lineOf(look());
  } catch (error) {
    line = error instanceof BusyStoreError ? '' : 'attend failed: run attend doctor';
  }
  await writeOut(`${line}\n`).catch(() => {});
}

/** For the quick bundle, which has no argument parser. */
export const main = (): Promise<void> => statusline([], {});

async function sessionIdOnStdin(): Promise<string | undefined> {
  try {
    if (process.stdin.isTTY) return undefined;
    const { session_id: id } = parseObject(await readStdin(MAX_INPUT_BYTES, 'the input', TIMEOUT));
    return typeof id === 'string' ? id : undefined;
  } catch {
    // Who needs the person can still be told.
    return undefined;
  }
}

function readStore(who: Parameters<typeof glance>[1]): Glance {
  if (!statOf(statePath('attend.db'))) return NOTHING;
  const store = new Store({ timeout: TIMEOUT });
  try {
    return store.read(() => glance(store, who));
  } finally {
    store.close();
  }
}
