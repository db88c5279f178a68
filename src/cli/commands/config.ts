import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { stringify } from 'yaml';
import { safeLines } from '../../../operators/text.js';
import { configured, SECOND } from '../../../streams/sensor.js';
import { DEFAULTS, settingsFrom } from '../../config/defaults.js';
import { configFiles, loadConfig, merge } from '../../config/load.js';
import type { Config } from '../../config/schema.js';
import { trust } from '../../config/trust.js';
import { currentFolder } from '../../system/current-folder.js';
import { InputError } from '../../system/errors.js';
import { statOf } from '../../system/files.js';
import { diagnose } from '../../system/output.js';
import { locate, type Place } from '../../system/place.js';
import { BUILTINS } from '../../watcher/builtins/index.js';
import { type CommonOptions, choiceOf } from '../options.js';
import { report, safe } from '../output/report.js';

interface Options extends CommonOptions {
  readonly project?: boolean;
}

const STARTER = `# attend's settings. All are optional; \`attend config show\` prints those in force.
# Times are seconds, or durations such as 90s and 2m.

# focus: [vite]
# governor: { base_cooldown: 15, max_per_window: 3, rate_window: 120 }
# sensors:
#   git: { threshold: 3 }
#   processes: { enabled: false }
#   context: { window: 200000 }
#   keepwarm: { auto_arm: true }
#   ci: { script: ./sensors/ci.sh }
`;

export default function config([action = 'show']: string[], options: Options): Promise<void> {
  if (options.project && action.toLowerCase() !== 'init') throw new InputError('--project goes with config init alone');
  return choiceOf('action', action, { show, path, lint, init, trust: trustProject })(locate(currentFolder()), options);
}

async function show(place: Place, options: Options): Promise<void> {
  const { config: given, files, warnings } = await loadConfig(place);
  for (const warning of warnings) diagnose(warning);
  const builtins = BUILTINS.map(({ settings, wake = 'never' }) => {
    const { interval, minInterval, threshold, quietPolls, lane } = configured(
      settings,
      settingsFrom(given.sensors[settings.name] ?? {}),
    );
    const pace = { interval: interval / SECOND, min_interval: minInterval / SECOND, decay_threshold: quietPolls };
    return [settings.name, { enabled: true, ...pace, threshold, lane, wake }];
  });
  const inForce = merge<Config>({ ...DEFAULTS, sensors: Object.fromEntries(builtins) }, given);
  return report(options, { files, config: inForce }, () => [
    ...safe(`# ${files.length > 0 ? `From ${files.join(' and ')}` : 'The defaults: there is no config file'}`),
    ...safeLines(stringify(inForce).trimEnd()),
  ]);
}

function path(place: Place, options: Options): Promise<void> {
  const files = configFiles(place);
  return report(options, files, () =>
    safe(...Object.entries(files).map(([layer, file]) => `${layer}: ${file}${statOf(file) ? '' : ' (absent)'}`)),
  );
}

async function lint(place: Place, options: Options): Promise<void> {
  const { config, files, warnings } = await loadConfig(place);
  if (warnings.length > 0) throw new InputError(warnings.join(' | '));
  for (const [name, { enabled, script, module }] of Object.entries(config.sensors)) {
    const file = script ?? module;
    if (file && enabled !== false && !statOf(file)) diagnose(`sensors.${name}: ${file} does not exist`);
  }
  return report(options, { files }, () =>
    files.length > 0 ? safe(...files.map((file) => `${file}: ok`)) : 'No config file: the defaults apply.',
  );
}

function init(place: Place, options: Options): Promise<void> {
  const file = configFiles(place)[options.project ? 'project' : 'user'];
  const created = !statOf(file);
  if (created) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, STARTER, { flag: 'wx' });
  }
  return report(options, { file, created }, () =>
    safe(created ? `Wrote ${file}` : `${file} exists and was left as it is.`),
  );
}

async function trustProject(place: Place, options: Options): Promise<void> {
  const { projectCode } = await loadConfig(place);
  if (!projectCode)
    return report(options, { trusted: [] }, () => "This project's config runs no code: nothing to trust.");
  trust(projectCode);
  const trusted = projectCode.runs.map(({ sensor, command }) => ({ sensor, command }));
  return report(options, { trusted }, () =>
    safe(
      `Trusted ${projectCode.file}, until it or one of these changes:`,
      ...trusted.map((run) => `  ${run.sensor}: ${run.command}`),
    ),
  );
}
