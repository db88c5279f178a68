import { join } from 'node:path';
import type { Installable } from '../../clients/client.js';
import { installables } from '../../clients/index.js';
import type { Host } from '../../host/host.js';
import { withTilde } from '../../host/paths.js';
import { checkVersion, clientVersions } from '../../setup/client-version.js';
import { clientTarget, foundClients, type Outcome, setUp, type Target } from '../../setup/install.js';
import { isOnPath } from '../../setup/programs.js';
import { pluginEnabledIn, sandboxStep, whyUnreadable } from '../../setup/read-setting.js';
import { agentsMdEdit } from '../../setup/text-edits.js';
import { InputError } from '../../system/errors.js';
import type { Place } from '../../system/place.js';
import { afterRemoval } from '../after-removal.js';
import { type Command, choiceOf } from '../command.js';
import { safe } from '../output/text.js';

interface Options {
  readonly project?: boolean;
  readonly dryRun?: boolean;
  readonly remove?: boolean;
  readonly purge?: boolean;
}

const CLIENT_NAMES = installables().map(({ name }) => name);

const DONE = { created: 'Created', updated: 'Updated', removed: 'Removed', unchanged: 'Up to date:' };
const PLANNED = { ...DONE, created: 'Would create', updated: 'Would update', removed: 'Would remove' };

export const init: Command<Options> = {
  usage: 'init [clients...]',
  summary: "add attend's hooks to your agents' settings",
  examples: ['attend init', 'attend init claude --project', 'attend init --remove --purge'],
  fields: '`files[]`, `nextSteps[]`, `dryRun`; with `--remove` also `stopped`, `store`, `purged`',
  manual: 'clients.md#what-init-writes',
  choices: [...CLIENT_NAMES, 'agents-md'],
  options: {
    '--project': "use the project's settings instead of your own",
    '--dry-run': 'only say what would change',
    '--remove': "take out what init added, and stop attend's background processes",
    '--purge': 'with --remove: delete the store too, with all mail and rescue copies',
  },
  details: `Clients: ${CLIENT_NAMES.join(', ')}. The default is those that are found.
For a client with no hooks, agents-md adds a short section to the project's AGENTS.md.`,
  agentless: true,
  async run({ host, report, diagnose, here }, names, options) {
    const { dryRun = false, remove = false } = options;
    if (options.purge && !remove) throw new InputError('--purge goes with --remove');
    const place = here();
    const targets = chosenTargets(host, place, names, options);
    const clients = remove ? [] : targets.flatMap(({ harness }) => harness ?? []);
    // A client may write files as it starts, so a dry run asks only where the answer could change it.
    const versions = await clientVersions(
      host,
      clients.filter(({ setup }) => !dryRun || setup.versions?.breaks),
    );
    const outcome = setUp(host, targets, { dryRun, remove, versions });
    const { files } = outcome;
    const installed = clients.filter(({ name }) => files.some(({ client }) => client === name));
    const ages = installed.flatMap((client) => checkVersion(client, versions));
    const ending = remove ? await afterRemoval(host, outcome, options) : undefined;
    const errors = [...outcome.errors, ...(ending?.error ? [ending.error] : [])];
    const nextSteps = dryRun
      ? []
      : [
          ...installed.flatMap((client) => unreadableStep(host, client, outcome) ?? []),
          ...(remove ? [] : stepsAfter(host, targets, outcome, options)),
          ...ages.flatMap(({ detail, fix }) => (fix ? `${detail}: ${fix}.` : [])),
          ...installed.flatMap((client) => sandboxStep(host, client, place) ?? []),
          ...pluginSteps(host, place, targets, options),
        ];
    const failure = errors.length > 0 && { success: false, error: errors.map(({ message }) => message).join(' | ') };
    if (options.json || files.length > 0) {
      const next = nextSteps.length > 0 ? ['', 'Next:', ...nextSteps.map((step) => `  ${step}`)] : [];
      await report(
        { ...failure, dryRun, files, nextSteps, ...ending?.data },
        safe(
          ...summary(host, outcome, options),
          ...ages.flatMap(({ detail, fix }) => (fix ? [] : `${detail}.`)),
          ...(ending?.lines ?? []),
          ...next,
        ),
      );
    }
    for (const { message } of errors) diagnose(message);
    return Math.max(0, ...errors.map((error) => (error instanceof InputError ? 2 : 1)));
  },
};

function chosenTargets(host: Host, place: Place, names: readonly string[], { project, remove }: Options): Target[] {
  const targetOf = (client: Installable): Target => clientTarget(host, client, project ? place : undefined);
  const agentsMd = { name: 'agents-md', edits: [agentsMdEdit(join(place.worktree, 'AGENTS.md'))] };
  const all = [...installables().map(targetOf), agentsMd];
  const choices = Object.fromEntries(all.map((target) => [target.name, target]));
  if (names.length > 0) return [...new Set(names.map((name) => choiceOf('client', name, choices)))];
  const clients = remove ? installables() : foundClients(host);
  if (clients.length === 0) throw new InputError(`found no client: name one of ${Object.keys(choices).join(', ')}`);
  return clients.map(targetOf);
}

function summary(host: Host, { files }: Outcome, { dryRun, remove }: Options): string[] {
  const shown = files.filter(({ action }) => !remove || action !== 'unchanged');
  if (shown.length === 0)
    return [
      "Nothing to remove there. A project's files go only with --project, and its AGENTS.md section with agents-md.",
    ];
  return shown.map(({ action, path, client, what }) => {
    const contents = `${remove && action === 'updated' ? "without attend's " : ''}${what}`;
    return `${(dryRun ? PLANNED : DONE)[action]} ${withTilde(host, path)} (${client ? `${client}: ` : ''}${contents})`;
  });
}

function stepsAfter(host: Host, targets: readonly Target[], { files }: Outcome, { project }: Options): string[] {
  const changed = targets.flatMap(({ name, harness }) =>
    harness && files.some(({ client, action }) => client === name && action !== 'unchanged') ? [harness] : [],
  );
  const steps = changed.flatMap(({ setup }) => setup.nextStep ?? []);
  if (!isOnPath(host, 'attend'))
    steps.unshift('Put attend on your PATH. Hooks work without that, but agents cannot send mail.');
  for (const { name, title } of changed.filter(({ setup }) => project && setup.rules?.userOnly))
    steps.push(`${title} reads no permissions from a project: \`attend init ${name}\` sets your own.`);
  if (changed.length > 0)
    steps.push('Restart the sessions that are open. `attend doctor` then checks that the hooks fire.');
  return steps;
}

function unreadableStep(host: Host, client: Installable, { files }: Outcome): string | undefined {
  const hooks = files.find((file) => file.client === client.name);
  const cause = hooks && whyUnreadable(host, client, hooks.path);
  return cause && `${cause}. Save it as UTF-8 without one, or no hook will run.`;
}

function pluginSteps(host: Host, place: Place, targets: readonly Target[], { remove }: Options): string[] {
  return targets.flatMap(({ harness }) => {
    if (!harness || !pluginEnabledIn(host, harness, place)) return [];
    return remove
      ? `attend's plugin is still on in ${harness.title}, and runs the hooks. Uninstall it there to stop them.`
      : `attend's plugin can stay on in ${harness.title}: it leaves the work to these hooks, so each line comes once.`;
  });
}
