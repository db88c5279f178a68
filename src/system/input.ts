import { InputError } from './errors.js';

/** All of stdin. Stops reading as soon as it is past the limit, or of its time. */
export function readStdin(maxBytes: number, what: string, timeout?: number): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const refuse = (problem: string): unknown => process.stdin.destroy(new InputError(`${what} ${problem}`));
    if (timeout) setTimeout(() => refuse(`did not end within ${timeout} ms`), timeout).unref();
    process.stdin
      .on('data', (chunk: Buffer) => {
        size += chunk.length;
        chunks.push(chunk);
        if (size > maxBytes) refuse(`is over the limit of ${maxBytes / 1024} KiB`);
      })
      .on('end', () => resolve(Buffer.concat(chunks).toString()))
      .on('error', reject);
  });
}
