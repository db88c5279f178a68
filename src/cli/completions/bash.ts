import { type Completable, LIST_AGENTS, type Values, valuedFlags } from './completable.js';

function offer(values: Values): string {
  if (values === 'agents') return `words=$(${LIST_AGENTS})`;
  return values === 'files' ? 'files=1' : `words='${values.join(' ')}'`;
}

function casesOf({ name, flags, first }: Completable): string[] {
  return [
    ...flags.flatMap((flag) => (flag.values ? `"${name} ${flag.name} "*) ${offer(flag.values)} ;;` : [])),
    `"${name} "*" -"*) ${offer(flags.map((flag) => flag.name))} ;;`,
    `"${name} "*" first") ${offer(first)} ;;`,
  ];
}

/** Also runs on the bash 3.2 of macOS. */
export function bash(commands: readonly Completable[]): string {
  return `_attend() {
  local command= place=first flag= word words= files= i
  COMPREPLY=()
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=\${COMP_WORDS[i]}
    if [[ $flag ]]; then [[ $word == = ]] || flag=
    else case $word in
      --) command=-- place=later; break ;;
      ${valuedFlags(commands)}) flag=$word ;;
      -*) ;;
      *) if [[ $command ]]; then place=later; else command=$word; fi ;;
    esac; fi
  done
  [[ $2 != -* ]] || place=-
  case "$command $flag $place" in
    " --agent "*) ${offer('agents')} ;;
    "  -") ${offer(['--agent', '--help', '--version'])} ;;
    "  first") ${offer(commands.map(({ name }) => name))} ;;
    ${commands.flatMap(casesOf).join('\n    ')}
    *) files=1 ;;
  esac
  # compgen -W would expand the words.
  for word in $words; do [[ $word != "$2"* ]] || COMPREPLY+=("$word"); done
  [[ $files ]] || compopt +o default 2>/dev/null
  return 0
}
complete -o default -F _attend attend
`;
}
