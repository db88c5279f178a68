import { InputError } from './errors.js';

/** All of stdin. Stops reading as soon as it is past the limit. */
export function readStdin(maxBytes: number, what: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    process.stdin
      .on('data', (chunk: Buffer) => {
        size += chunk.length;
        chunks.push(chunk);
        if (size > maxBytes)
          process.stdin.destroy(new InputError(`${what} is over the limit of ${maxBytes / 1024} KiB`));
      })
      .on('end', () => resolve(Buffer.concat(chunks).toString()))
      .on('error', reject);
  });
}
