import { execa } from 'execa';
import { Observable } from 'rxjs';

export interface RunOptions {
  readonly cwd?: string;
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Output past this many bytes fails the run. */
  readonly maxBytes?: number;
  /** Exit codes that are an answer and not a failure. Default: only 0. */
  readonly accept?: (code: number) => boolean;
}

export interface Output {
  readonly code: number;
  readonly bytes: Buffer;
  readonly text: string;
}

/**
 * Runs a command in a process group of its own. The group is killed when the command exits and at unsubscribe, so
 * that a grandchild can neither hold the pipe open nor stay behind.
 */
export function run(file: string, args: readonly string[], options: RunOptions = {}): Observable<Output> {
  const { cwd, env, maxBytes = 64 * 1024 * 1024, accept = (code) => code === 0 } = options;
  return new Observable((subscriber) => {
    const child = execa(file, args, {
      cwd,
      env,
      stdin: 'ignore',
      detached: true,
      reject: false,
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer: maxBytes,
    });
    let alive = true;
    function killGroup(): void {
      if (!alive || !child.pid) return;
      alive = false;
      try {
        process.kill(-child.pid, 'SIGKILL');
      } catch {
        // The group has already gone.
      }
    }
    child.once('exit', killGroup);

    void child.then(({ exitCode, signal, isMaxBuffer, code, originalMessage, stdout, stderr }) => {
      if (!isMaxBuffer && exitCode !== undefined && accept(exitCode)) {
        const bytes = Buffer.from(stdout ?? []);
        subscriber.next({
          code: exitCode,
          bytes,
          get text() {
            return new TextDecoder().decode(bytes);
          },
        });
        return subscriber.complete();
      }
      const complaint = new TextDecoder().decode(stderr).trim().split('\n').at(-1);
      let reason = `${file} exited with ${exitCode ?? signal}${complaint ? `: ${complaint}` : ''}`;
      if (isMaxBuffer) reason = `${file} printed more than ${maxBytes} bytes`;
      else if (code === 'ENOENT' && !originalMessage?.includes('cwd'))
        reason = `${file} is not installed, or not on PATH`;
      else if (exitCode === undefined && !signal) reason = `cannot run ${file}: ${originalMessage}`;
      subscriber.error(new Error(reason));
    });

    return () => {
      killGroup();
      // A grandchild that left the group may still hold the pipes.
      child.stdout?.destroy();
      child.stderr?.destroy();
    };
  });
}
