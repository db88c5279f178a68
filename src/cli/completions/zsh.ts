import { type Completable, type Flag, LIST_AGENTS, type Values } from './completable.js';

const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

function action(values: Values): string {
  if (values === 'agents') return '_attend_agents';
  if (values === 'files') return '_files';
  return values.length > 0 ? `(${values.join(' ')})` : ' ';
}

function flagSpec({ name, summary, values }: Flag): string {
  const described = `[${summary.replace(/[[\]:]/g, '\\$&')}]`;
  return values ? `${name}=${described}:value:${action(values)}` : name + described;
}

function caseOf({ name, flags, first }: Completable): string {
  const specs = [...flags.map(flagSpec), `1:argument:${action(first)}`, '*:argument:_files'];
  return `${name}) _arguments -S ${specs.map(quoted).join(' ')} ;;`;
}

/** Works when evaluated, and as the file `_attend` in a folder of $fpath. */
export function zsh(commands: readonly Completable[]): string {
  return `#compdef attend
_attend_agents() { compadd "$@" -- \${(f)"$(${LIST_AGENTS})"} }
_attend() {
  local context state state_descr line
  local -A opt_args
  local -a commands=(
    ${commands.map(({ name, summary }) => quoted(`${name}:${summary}`)).join('\n    ')}
  )
  _arguments '--agent=:agent:_attend_agents' --help --version '1:command:->command' '*::argument:->argument' && return
  [[ $state == argument ]] || { _describe command commands; return }
  case $words[1] in
    ${commands.map(caseOf).join('\n    ')}
  esac
}
if [[ $funcstack[1] == _attend ]]; then _attend "$@"; else compdef _attend attend; fi
`;
}
