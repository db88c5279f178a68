import { type Completable, LIST_AGENTS, type Values, valuedFlags } from './completable.js';

const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;

function offer(values: Values): string {
  if (values === 'files') return '-F';
  return `-f -a ${quoted(values === 'agents' ? `(${LIST_AGENTS})` : values.join(' '))}`;
}

function linesOf({ name, summary, flags, first }: Completable): string[] {
  return [
    `-n '__attend_after ""' -f -a ${name} -d ${quoted(summary)}`,
    `-n '__attend_after ${name}' ${offer(first)}`,
    ...flags.map(
      (flag) =>
        `-n '__attend_after "${name}( .*)?"' -l ${flag.name.slice(2)} -d ${quoted(flag.summary)}${flag.values ? ` -r ${offer(flag.values)}` : ''}`,
    ),
  ];
}

export function fish(commands: readonly Completable[]): string {
  const lines = [`-n '__attend_after ""' -l agent -r ${offer('agents')}`, ...commands.flatMap(linesOf)];
  // Fish's own test for a subcommand would take the last word of `attend config init` for one.
  return `# Whether the words before the cursor, without the flags and their values, match a pattern.
function __attend_after
    set -l words (commandline -opc)
    set -l typed (string replace -ra -- ' (${valuedFlags(commands)}) \\\\S+| -\\\\S*' '' "$words")
    string match -qr -- "^\\\\S+ ?$argv[1]\\$" "$typed"
end
${lines.map((line) => `complete -c attend ${line}`).join('\n')}
`;
}
