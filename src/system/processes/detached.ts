import { logFailure } from '../failure-log.js';

/** Starts one of attend's commands that outlives its caller. Returns the pid, unless it could not start. */
export function startDetached(
  entry: string,
  [command, ...args]: readonly [string, ...string[]],
  env: NodeJS.ProcessEnv,
): number | undefined {
  // Loaded only now, since most hooks start nothing.
  const { spawn } = process.getBuiltinModule('node:child_process');
  // A child that inherited a hook's stdio would stall the turn.
  const child = spawn(process.execPath, [entry, command, ...args], { cwd: '/', env, detached: true, stdio: 'ignore' });
  child.on('error', ({ message }) => logFailure(command, `cannot start: ${message}`)).unref();
  return child.pid;
}
