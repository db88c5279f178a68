import { type ParseEntry, parse, quote } from 'shell-quote';
import { grouped } from './format.js';
import { buildName, programOf } from './sensors/build-names.js';
import { programName } from './sensors/tools.js';

/** What attend keeps of a shell command. Arguments may hold secrets, so only subcommands and branches are among it. */
export interface CommandGist {
  /** Each step that may change something: a program with its subcommand, such as `npm test` or `git switch x`. */
  readonly steps: readonly string[];
  /** The steps whose own exit code the command's is known to be. */
  readonly settled: readonly string[];
  /** The steps that it sends to the background. */
  readonly background: readonly string[];
  /** Words that name a file which it shows, if they name a file. */
  readonly shown: readonly string[];
}

interface Simple {
  readonly words: string[];
  /** What follows it, such as `&&`. */
  operator: string;
  writes: boolean;
}

/** The first word of the activity that says that a step was sent to the background, as in `& npm run dev`. */
export const BACKGROUND = '&';

const MAX_LENGTH = 20_000;
const MAX_STEPS = 30;
const MAX_NAME = 60;
// `attend lock` exits with this if it has not run its command.
const NOT_LOCKED = 3;
const words = (text: string): ReadonlySet<string> => new Set(text.split(' '));
const PREFIXES = words('env time nice sudo command exec nohup setsid timeout npx if then else do while ! { }');
const SHOWS_FILES = words('cat head tail nl sed bat less');
const HARMLESS = words(
  'cd pushd export set echo printf sleep true pwd ls wc grep rg find which diff stat sort uniq cut jq fi done attend',
);
const HARMLESS_GIT = words('status log diff show blame grep rev-parse ls-files');
const NAMES_BRANCHES = words('switch checkout branch rebase');
const TAKES_VALUE_IN_GIT = /^(-[Cc]|--git-dir|--work-tree)$/;
const REDIRECTS = words('< > >> >& <& <<<');

export const isHarmlessProgram = (program: string): boolean => HARMLESS.has(program) || SHOWS_FILES.has(program);

export function gistOf(command: string, code?: number): CommandGist {
  const all = simpleCommands(command).map((simple) => (code === NOT_LOCKED ? simple : withoutLock(simple)));
  const shown = all.flatMap(({ words: [program = '', ...args] }) => (SHOWS_FILES.has(program) ? args : []));
  const settled = code === undefined ? [] : settledBy(all, code);
  const joined = settled.filter((step) => step.includes(' && '));
  const steps = stepsOf(all).map((step) => joined.find((list) => list.split(' && ').includes(step)) ?? step);
  const background = stepsOf(all.filter((simple, i) => simple.words[0] !== 'tee' && isInBackground(all, i)));
  return { steps: [...new Set(steps)], settled, background, shown: shown.slice(0, MAX_STEPS) };
}

/** `attend lock db -- npm test` runs `npm test`, and exits as that does. */
function withoutLock(simple: Simple): Simple {
  const [program, verb, ...args] = simple.words;
  if (program !== 'attend' || verb !== 'lock' || !args.includes('--')) return simple;
  const locked = args.slice(args.indexOf('--') + 1);
  const start = locked.findIndex((word) => !isPrefix(word));
  return start < 0 ? simple : { ...simple, words: [programName(locked[start] ?? ''), ...locked.slice(start + 1)] };
}

function stepsOf(some: readonly Simple[]): string[] {
  return [...new Set(some.flatMap((simple) => stepOf(simple) ?? []))].slice(0, MAX_STEPS);
}

/** An `&` is for the whole of the list or pipeline before it. */
function isInBackground(all: readonly Simple[], index: number): boolean {
  const last = all.slice(index).find(({ operator }) => !['&&', '||', '|', '|&'].includes(operator));
  return last?.operator === '&';
}

/** The first program that may change something, or else the first of all. */
export function mainProgram(command: string): string | undefined {
  const all = simpleCommands(command);
  return (all.find(stepOf) ?? all[0])?.words[0];
}

const NO_PROGRAM = words('cd pushd popd export set true false : [ [[ ]] for fi done esac case until');
const SHELLS = words('sh bash zsh dash ksh');
// An escape, a text in either kind of quotes, a command in backticks, or a comment.
const QUOTED = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|(?<=^|\s)#[^\n]*/gs;
const SUBSTITUTED = /\\.|\$\((?!\()((?:[^()]|\([^()]*\))*)\)|`([^`]*)`/gs;
const HEREDOC_START = /(?<!<)<<-?\s*(['"]?)[A-Za-z_]\w*\1/g;
const MAX_NESTING = 3;

/** Every program that a command would run, with its subcommand where that is known to be no secret. */
export function programsOf(command: string, depth = 0): string[] {
  if (depth > MAX_NESTING) return [];
  const substituted: string[] = [];
  // The parser takes a substitution in quotes for text, and lets a comment run to the end of the last line.
  const script = withoutHeredocs(command)
    .slice(0, MAX_LENGTH)
    .replace(HEREDOC_START, '')
    .replace(QUOTED, (part) => {
      if (/^["`]/.test(part))
        substituted.push(...[...part.matchAll(SUBSTITUTED)].flatMap(([, one, other]) => one ?? other ?? []));
      if (part.startsWith('#')) return '';
      return part.startsWith('`') ? '$_' : part;
    });
  const programs = [
    ...simpleCommands(script).flatMap(({ words }) => programsRunBy(words, depth)),
    ...substituted.flatMap((inner) => programsOf(inner, depth + 1)),
  ];
  return [...new Set(programs)].slice(0, MAX_STEPS);
}

function programsRunBy([program, ...args]: readonly string[], depth: number): string[] {
  if (!program || NO_PROGRAM.has(program)) return [];
  const name = program === 'git' ? `git ${gitVerbOf(args).verb}` : buildName(program, args);
  const inner = innerCommandOf(program, args);
  return [name, ...(inner ? programsOf(inner, depth + 1) : [])];
}

/** What a shell, `xargs` and their like are given to run. */
function innerCommandOf(program: string, args: readonly string[]): string | undefined {
  const after = (flag: RegExp): readonly string[] =>
    args.slice(args.findIndex((word) => flag.test(word)) + 1 || Infinity);
  if (SHELLS.has(program)) return after(/^-[a-z]*c[a-z]*$/)[0];
  if (program === 'eval') return args.join(' ');
  if (program === 'find') return quote(after(/^-(exec|execdir|ok)$/));
  if (program === 'attend' && /^(lock|build)$/.test(args[0] ?? '')) return quote(after(/^--$/));
  return program === 'xargs' ? quote(args.filter((_, i) => !/^-[InPLdaE]$/.test(args[i - 1] ?? ''))) : undefined;
}

function gitVerbOf(args: readonly string[]): { verb: string; at: number } {
  const at = args.findIndex((word, i) => !word.startsWith('-') && !TAKES_VALUE_IN_GIT.test(args[i - 1] ?? ''));
  return { verb: args[at] ?? 'status', at };
}

function simpleCommands(command: string): Simple[] {
  const all: Simple[] = [{ words: [], operator: ';', writes: false }];
  let redirect: string | undefined;
  let previous = '';
  // For each open bracket, whether it stands among the arguments of a command. Those after it are not a program.
  const brackets: boolean[] = [];
  let amongArguments = false;
  for (const token of tokensOf(command)) {
    const simple = all.at(-1) as Simple;
    if (typeof token === 'object' && 'comment' in token) simple.operator = '#';
    else if (typeof token === 'object' && REDIRECTS.has(token.op)) redirect = token.op;
    else if (typeof token === 'object' && token.op !== 'glob') {
      if (token.op.endsWith('(')) brackets.push(amongArguments || simple.words.length > 0);
      amongArguments = token.op === ')' ? !!brackets.pop() : token.op === '(' && previous.endsWith('=');
      simple.operator = token.op;
      const group = simple.words.length === 0 && all.at(-2);
      if (token.op === '&' && group && group.operator === ')') group.operator = '&';
      all.push({ words: [], operator: ';', writes: false });
    } else {
      const word = typeof token === 'string' ? token : token.pattern;
      if (redirect) simple.writes ||= /^>+$/.test(redirect) && word !== '/dev/null';
      else if (simple.words.length > 0) simple.words.push(word);
      else if (!amongArguments && !isPrefix(word)) simple.words.push(programName(word));
      previous = word;
      redirect = undefined;
    }
  }
  return all.filter((simple) => simple.words.length > 0 || simple.writes);
}

const isPrefix = (word: string): boolean => PREFIXES.has(word) || /^(\w+=|-|\d)/.test(word);

// Given a function for the variables, the parser would make two regular expressions for every word.
const UNEXPANDED = new Proxy({}, { get: (_, name) => `$${String(name)}` });

function tokensOf(command: string): ParseEntry[] {
  const script = withoutHeredocs(command).slice(0, MAX_LENGTH).replaceAll('\\\n', ' ').replaceAll('\n', ' ; ');
  try {
    return parse(script, UNEXPANDED);
  } catch {
    return ['sh', { comment: 'not understood' }];
  }
}

function withoutHeredocs(command: string): string {
  let end: string | undefined;
  const code = command.split('\n').filter((line) => {
    if (end !== undefined) {
      if (line.trim() === end) end = undefined;
      return false;
    }
    end = /(?<!<)<<-?\s*['"]?([A-Za-z_]\w*)/.exec(line)?.[1];
    return !line.trimStart().startsWith('#');
  });
  return code.join('\n');
}

function stepOf({ words: [program = 'sh', ...args], writes }: Simple): string | undefined {
  if (program === 'gh' && args[1] === 'checkout') return 'git checkout -';
  if (program === 'git') {
    const { verb, at } = gitVerbOf(args);
    const names = NAMES_BRANCHES.has(verb) ? args.slice(at + 1, at + 8).filter((word) => !/^-./.test(word)) : [];
    return HARMLESS_GIT.has(verb) && !writes ? undefined : ['git', verb, ...names].join(' ').slice(0, 300);
  }
  const changes =
    writes || args.some((word) => /^(-i|--in-place|-delete|-exec)/.test(word) && /^(sed|find)$/.test(program));
  if (program === 'attend' && args[0] === 'build') {
    const [file = 'sh', ...rest] = args.slice(args[1] === '--' ? 2 : 1);
    return buildName(programName(file).slice(0, MAX_NAME), rest);
  }
  const isHarmless = !changes && isHarmlessProgram(program);
  return isHarmless ? undefined : buildName(program.slice(0, MAX_NAME), args);
}

/** The code is that of the last `a && b` list. A success speaks for all of it; a failure only if it ran one program. */
function settledBy(all: readonly Simple[], code: number): string[] {
  const list = all.slice(all.findLastIndex(({ operator }, i) => operator === ';' && i < all.length - 1) + 1);
  if (list.some(({ operator }) => operator !== '&&' && operator !== ';')) return [];
  const builds = list.flatMap(({ words: [program = '', ...args] }) =>
    HARMLESS.has(program) ? [] : buildName(program, args),
  );
  // The subcommands of one program count as one build, since nothing tells which of them failed.
  const byProgram = [...grouped([...new Set(builds)].slice(0, MAX_STEPS), programOf).values()];
  return code === 0 || byProgram.length === 1 ? byProgram.map((names) => names.join(' && ')) : [];
}
