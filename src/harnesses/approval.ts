import { mainProgram } from '../../streams/shell.js';
import type { Awaiting } from '../sessions/sessions.js';
import { textOf } from './json.js';

const NAME = /^[\w.+:@-]{1,64}$/;
const asName = (text: string | undefined): string | undefined => NAME.exec(text ?? '')?.[0];

/** A command's arguments may hold secrets, so only the name of its program is kept. */
export function awaitingOf(tool: unknown, command?: unknown): Awaiting | undefined {
  const name = asName(textOf(tool)?.slice(0, 64));
  return name ? { tool: name, program: asName(mainProgram(textOf(command) ?? '')) ?? null } : undefined;
}
