// Stands where a client's process would: hooks and commands are its children, by way of a shell.
import { execFile } from 'node:child_process';

process.on('message', ({ id, command, input, env, cwd }) => {
  const child = execFile('bash', ['-c', command], { env, cwd }, (error, out, err) => {
    process.send({ id, code: error?.code ?? error?.signal ?? 0, out, err });
  });
  child.stdin.on('error', () => {}).end(input);
});
