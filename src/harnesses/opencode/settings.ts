import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { clientTemplate } from '../../system/installation.js';
import { DOORBELL_TEXT } from '../hook-event.js';
import { type HookCommands, type Setup, TIMEOUT_SECONDS } from '../setup.js';
import { EDIT_TOOLS } from './payload.js';

function plugin(commands: HookCommands, approved: readonly string[]): string {
  const settings = {
    commands,
    approved,
    doorbell: DOORBELL_TEXT,
    editTools: EDIT_TOOLS,
    timeout: TIMEOUT_SECONDS * 1000,
  };
  const template = readFileSync(clientTemplate('opencode', 'plugin.mjs'), 'utf8');
  return template.replace('ATTEND_SETTINGS', () => JSON.stringify(settings, null, 2));
}

export const setup: Setup = {
  folder: () => join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode'),
  projectFolder: '.opencode',
  ownFiles: [{ file: 'plugins/attend.js', what: 'plugin', text: plugin }],
};
