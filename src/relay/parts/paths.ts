import * as z from 'zod';

/** A path or a glob from the top of a worktree. It is compared and shown, and never opened. */
export const projectPath = z
  .string()
  .max(1000)
  .refine(
    (path) => !/\p{Cc}/u.test(path) && path.split('/').every((name) => !['', '.', '..'].includes(name)),
    'is no path in a project',
  );

export const isProjectPath = (path: string): boolean => projectPath.safeParse(path).success;

// Gzipped, that fits the smallest payload that a server may be limited to.
const MAX_BYTES = 500_000;

/** As many as fit into one part. One that is too large does not keep out those after it. */
export function fitting<T>(items: readonly T[], most: number, bytes = MAX_BYTES): T[] {
  let room = bytes;
  return items.slice(0, most).filter((item) => {
    const size = Buffer.byteLength(JSON.stringify(item));
    if (size > room) return false;
    room -= size;
    return true;
  });
}
