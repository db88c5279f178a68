/** `lock NAME [--wait TIME] [--user] -- COMMAND…`, which needs no argument parser. Nothing for any other form. */
export function plainLock([, name = '', ...rest]: readonly string[]) {
  const options: { wait?: string; user?: boolean } = {};
  for (let flag = rest.shift(); flag !== '--'; flag = rest.shift()) {
    if (flag === '--user') options.user = true;
    else if (flag === '--wait' && !options.wait && /^\d/.test(rest[0] ?? '')) options.wait = rest.shift();
    else return undefined;
  }
  return /^\w/.test(name) && rest.length > 0 ? { args: [name, ...rest], options } : undefined;
}
