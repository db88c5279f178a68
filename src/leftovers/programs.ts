// What a process is, as far as its own words tell.
import { oneLine, shorten } from '../../operators/text.js';
import { invocationOf } from '../../streams/sensors/tools.js';
import { clientProcessNames } from '../clients/index.js';
import type { ProcessDetails } from '../host/host.js';

type Words = Pick<ProcessDetails, 'argv'>;

/** The program without its arguments. For an interpreter, that is its script. */
function programIn({ argv }: Words): string {
  const { program, script } = invocationOf(argv);
  return script ?? program;
}

const MAX_PROGRAM = 40;

/** A process chooses its own name, so it is cut to one short line. */
export const shownProgram = (process: Words): string => shorten(oneLine(programIn(process)), MAX_PROGRAM);

export function isClientProgram(process: Pick<ProcessDetails, 'argv' | 'name'>): boolean {
  const names = clientProcessNames();
  return names.includes(process.name) || names.includes(programIn(process));
}

// A command that an agent has run through attend, such as `attend lock`, is still the agent's.
const MACHINERY = /^attend$|(^|\/)(attend(\.cjs)?|launcher\.sh)["']? (watcher|relay|hook|module)( |$)/;

/** A watcher, the relay, a hook or a waiter. */
export const isAttendsOwn = ({ argv }: Words): boolean => MACHINERY.test(argv.join(' '));

const SHELL = /^-?(sh|bash|dash|zsh|ksh|fish|csh|tcsh|nu)$/;

/** A shell on a terminal that was given nothing to run, so that a person may be typing in it. */
export function isInteractiveShell({ argv: [file = '', ...args], isTerminalJob }: ProcessDetails): boolean {
  return isTerminalJob && SHELL.test(file.replace(/.*\//, '')) && args.every((word) => word.startsWith('-'));
}

const DESKTOP_PROGRAM =
  /^(code|codium|cursor|zed(-editor)?|sublime_text|idea|chrome|chromium|firefox(-bin|-esr)?|brave|msedge)$/;

/** A browser or an editor with a window. An agent may have opened it, and the person have gone on using it. */
export function isDesktopProgram({ argv, name }: Pick<ProcessDetails, 'argv' | 'name'>): boolean {
  return DESKTOP_PROGRAM.test(name) && !/ -(-?headless|-type=|contentproc)/.test(argv.join(' '));
}
