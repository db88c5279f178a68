import { lstatSync, readFileSync } from 'node:fs';
import { catchError, map, type Observable, of } from 'rxjs';
import { codeOf } from '../system/errors.js';
import { git } from './git.js';

/** A file's bytes, one character each. Null where there is no such file, and undefined for one that is skipped. */
type Content = string | null | undefined;

const MAX_BYTES = 1024 * 1024;
const NO_SUCH_OBJECT = 128;

function contentOf(bytes: Buffer): Content {
  // The worktree may have CRLF where the repository has not.
  return bytes.subarray(0, 8000).includes(0) ? undefined : bytes.toString('latin1').replaceAll('\r\n', '\n');
}

export function workingContent(path: string): Content {
  try {
    const stats = lstatSync(path);
    return stats.isFile() && stats.size <= MAX_BYTES ? contentOf(readFileSync(path)) : undefined;
  } catch (error) {
    return codeOf(error) === 'ENOENT' ? null : undefined;
  }
}

export function committedContent(worktree: string, commit: string, file: string): Observable<Content> {
  const options = { maxBytes: MAX_BYTES, accept: (code: number) => code === 0 || code === NO_SUCH_OBJECT };
  return git(worktree, ['cat-file', 'blob', `${commit}:${file}`], options).pipe(
    map(({ code, bytes }) => (code === 0 ? contentOf(bytes) : null)),
    // It is too large.
    catchError(() => of(undefined)),
  );
}

/** The share of lines that two texts have in common. From a half up, git takes one for a rename of the other. */
export function likeness(a: string, b: string): number {
  const [these = new Set(), those = new Set()] = [a, b].map(
    (text) => new Set(text.split('\n').filter((line) => line.trim())),
  );
  return [...these].filter((line) => those.has(line)).length / Math.max(these.size, those.size, 1);
}
