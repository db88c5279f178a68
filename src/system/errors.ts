/** Bad usage or input, as opposed to a failure: the command exits 2. */
export class InputError extends Error {
  override readonly name = 'InputError';
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}
