import { defer, map, type Observable } from 'rxjs';
import { OWN_GIT_MARK } from '../../streams/sensors/runs.js';
import { type Output, type RunOptions, run } from '../system/run.js';
import { isPlaceholder } from './placeholders.js';

const READ_ONLY = {
  GIT_OPTIONAL_LOCKS: '0',
  GIT_NO_LAZY_FETCH: '1',
  // Inside a git hook these are set, and would point every call at that one repository.
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_COMMON_DIR: undefined,
};

export function git(cwd: string, args: readonly string[], options: RunOptions = {}): Observable<Output> {
  return run('git', ['-c', OWN_GIT_MARK, ...args], { ...options, cwd, env: { ...process.env, ...READ_ONLY } });
}

export interface GitStatus {
  readonly branch?: string;
  readonly head?: string;
  readonly upstream?: { readonly name: string; readonly ahead: number; readonly behind: number };
  readonly dirty: readonly string[];
  readonly conflicts: readonly string[];
  /** The old names of staged renames. */
  readonly renamedFrom: readonly string[];
}

/** `git diff` would rewrite the index even without optional locks; `git status` does not. */
export function gitStatus(worktree: string): Observable<GitStatus> {
  const args = ['status', '--porcelain=v2', '--branch', '--untracked-files=all', '-z'];
  return defer(() => {
    const takenAt = Date.now();
    return git(worktree, args).pipe(
      map(({ text }) => {
        for (const [other, status] of statuses) if (takenAt - status.takenAt > REMEMBERED) statuses.delete(other);
        const status = parseStatus(text, (path) => isPlaceholder(worktree, path));
        statuses.set(worktree, { ...status, takenAt });
        return status;
      }),
    );
  });
}

const REMEMBERED = 180_000;
const statuses = new Map<string, GitStatus & { readonly takenAt: number }>();

/** So that one sensor need not ask git what another has just asked. */
export const lastStatus = (worktree: string): ReturnType<typeof statuses.get> => statuses.get(worktree);

const FIELDS_BEFORE_PATH: Readonly<Record<string, number>> = { '1': 8, '2': 9, u: 10, '?': 1 };

export function parseStatus(output: string, isIgnored: (untracked: string) => boolean = () => false): GitStatus {
  const headers = new Map<string, string>();
  const [dirty, conflicts, renamedFrom]: [string[], string[], string[]] = [[], [], []];
  const records = output.split('\0').values();
  for (const record of records) {
    const fields = record.split(' ');
    const [kind = '', name = ''] = fields;
    if (kind === '#') headers.set(name, fields.slice(2).join(' '));
    if (!Object.hasOwn(FIELDS_BEFORE_PATH, kind) || (kind === '?' && isIgnored(record.slice(2)))) continue;
    (kind === 'u' ? conflicts : dirty).push(fields.slice(FIELDS_BEFORE_PATH[kind]).join(' '));
    if (kind === '2') renamedFrom.push(records.next().value ?? '');
  }
  const [branch, head, name] = ['head', 'oid', 'upstream'].map((key) => headers.get(`branch.${key}`));
  const [, ahead, behind] = /^\+(\d+) -(\d+)$/.exec(headers.get('branch.ab') ?? '') ?? [];
  return {
    branch: branch === '(detached)' ? undefined : branch,
    head: head === '(initial)' ? undefined : head,
    upstream: name && ahead ? { name, ahead: Number(ahead), behind: Number(behind) } : undefined,
    dirty,
    conflicts,
    renamedFrom,
  };
}
