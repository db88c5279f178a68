// Some clients have no hooks, and load a plugin instead. It must be one file that needs nothing of attend's.
import { readFileSync } from 'node:fs';
import type { Host } from '../../host/host.js';
import { clientTemplate } from '../../host/installation.js';
import type { Json } from '../../system/json.js';
import { WAKE_TEXT } from '../hook-event.js';
import { TIMEOUT_SECONDS } from '../setup.js';

const SHARED_IMPORT = /^import .* from '\.\.\/plugins\/calls\.mjs';\n/m;

/** A script of a client's folder, with the shared code in place of its import, and with these settings. */
export function pluginText(host: Host, client: string, file: string, settings: Json): string {
  const shared = readFileSync(clientTemplate(host, 'plugins', 'calls.mjs'), 'utf8').replace(/^export /gm, '');
  const all = { ...settings, wakeText: WAKE_TEXT, timeout: TIMEOUT_SECONDS * 1000 };
  return readFileSync(clientTemplate(host, client, file), 'utf8')
    .replace(SHARED_IMPORT, () => shared)
    .replace('ATTEND_SETTINGS', () => JSON.stringify(all, null, 2));
}
