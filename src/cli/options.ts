import { InputError } from '../system/errors.js';

export interface CommonOptions {
  readonly agent?: string;
  readonly json?: boolean;
}

export function limitOf(text: string | undefined, fallback: number, max: number): number {
  if (text === undefined) return fallback;
  const limit = /^\d+$/.test(text) ? Number(text) : 0;
  if (limit >= 1 && limit <= max) return limit;
  throw new InputError(`--limit expects a whole number from 1 to ${max}, got ${JSON.stringify(text)}`);
}

export function choiceOf<T>(what: string, text: string, choices: Readonly<Record<string, T>>): T {
  if (Object.hasOwn(choices, text.toLowerCase())) return choices[text.toLowerCase()] as T;
  throw new InputError(`unknown ${what} ${JSON.stringify(text)}: expected ${Object.keys(choices).join(', ')}`);
}
