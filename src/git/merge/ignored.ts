import picomatch from 'picomatch';

const LOCKFILES: readonly string[] = [
  ...['*.lock', '*.lockb', '*-lock.json', '*-lock.yaml', '*.lock.json', '*.lock.hcl', '*.lockfile'],
  ...['npm-shrinkwrap.json', 'go.sum', 'Package.resolved'],
];

/** As in .gitignore, a glob holds at any depth unless it has a slash inside, and for all below a folder. */
export function ignoring(patterns: readonly string[] = LOCKFILES): (file: string) => boolean {
  const globs = patterns.map((glob) => (/\/./.test(glob) ? glob : `**/${glob}`).replace(/^\.?\/|\/$/g, ''));
  return picomatch(
    globs.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
}
