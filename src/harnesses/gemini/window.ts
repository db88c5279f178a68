import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { variablesOf } from '../../sessions/sessions.js';
import { objectOf } from '../../system/json.js';
import { type CompactionPoints, lateAt } from '../compaction.js';
import { positive, settingsReader } from '../settings-reader.js';

const DEFAULT_THRESHOLD = 0.5;
const SYSTEM = process.platform === 'darwin' ? '/Library/Application Support/GeminiCli' : '/etc/gemini-cli';

const settingsIn = settingsReader(parse);

export const compactionPoints: CompactionPoints = (session, { window }, worktree) => {
  if (!window) return [];
  const env = variablesOf(session);
  const system = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM, 'settings.json');
  const strongestFirst = [
    system,
    join(env.GEMINI_PROJECT_DIR || worktree, '.gemini/settings.json'),
    join(env.GEMINI_CLI_HOME || homedir(), '.gemini/settings.json'),
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), 'system-defaults.json'),
  ];
  const given = strongestFirst
    .map((file) => objectOf(settingsIn(file).model).compressionThreshold)
    .find((threshold) => threshold !== undefined);
  return [Math.min(1, positive(given) ?? DEFAULT_THRESHOLD), 1].map((share) => lateAt(Math.ceil(window * share)));
};
