import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/sandbox.ts';

const NETWORK = /^((https?|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/i;

const inCheckout = (file, ...args) => execFileSync(file, args, { cwd: ROOT, encoding: 'utf8' }).trim();

/** What npm needs to reach the caller's registry, and nothing else of the caller's environment. */
export function npmEnvironment(cache) {
  const settings = ['registry', 'cafile', 'proxy', 'https-proxy']
    .map((key) => [`npm_config_${key.replace('-', '_')}`, inCheckout('npm', 'config', 'get', key)])
    .filter(([, value]) => value !== 'null');
  return {
    ...Object.fromEntries([...Object.entries(process.env).filter(([name]) => NETWORK.test(name)), ...settings]),
    npm_config_cache: cache,
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
  };
}

/** The files as they are now, committed in a repository of their own, so that packing rebuilds nobody's dist/. */
export function copyCheckout(box) {
  const copy = join(box.home, 'attend');
  const files = inCheckout('git', 'ls-files', '--cached', '--others', '--exclude-standard').split('\n');
  for (const file of files) if (existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(copy, file));
  box.sh('git init -qb main && git add . && git commit -qm copy', { cwd: copy });
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  return copy;
}
