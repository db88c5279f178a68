import { closeSync, readSync } from 'node:fs';
import { Socket } from 'node:net';

// A launcher writes its call within some 50 µs of being let to, which is the time of two or three reads.
const QUICK_READS = 5;
const scratch = Buffer.allocUnsafe(64 * 1024);

/** The pipe by which a launcher sends one call. A Socket is a tenth of a quiet hook's work, so it is made only to wait. */
export class CallInput {
  readonly #descriptor: number;
  #socket: Socket | undefined;

  /** Takes over a descriptor that does not block. */
  constructor(descriptor: number) {
    this.#descriptor = descriptor;
  }

  socket(): Socket {
    this.#socket ??= new Socket({ fd: this.#descriptor, writable: false }).on('error', () => {});
    return this.#socket;
  }

  /** Each field ends with a NUL, which no shell variable can hold. The first one counts them all. */
  async fields(silenceLimit: number): Promise<string[]> {
    const length = this.#readAtOnce();
    const early = scratch.toString('utf8', 0, length).split('\0');
    const isWhole = early.length > 1 && early.length > Number(early[0]);
    const all = isWhole ? early : await this.#readRest(Buffer.from(scratch.subarray(0, length)), silenceLimit);
    return all.slice(1, -1);
  }

  close(): void {
    if (this.#socket) this.#socket.destroy();
    else closeSync(this.#descriptor);
  }

  /** Returns how many bytes it has put in `scratch`. */
  #readAtOnce(): number {
    for (let read = 0; read < QUICK_READS; read++) {
      try {
        return readSync(this.#descriptor, scratch);
      } catch {
        // Nothing has come yet.
      }
    }
    return 0;
  }

  #readRest(start: Buffer, silenceLimit: number): Promise<string[]> {
    const socket = this.socket();
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let ends = 0;
      function onData(chunk: Buffer): void {
        chunks.push(chunk);
        for (let at = chunk.indexOf(0); at >= 0; at = chunk.indexOf(0, at + 1)) ends++;
        if (ends === 0 || ends < Number.parseInt(`${chunks[0]?.subarray(0, 4)}`, 10)) return;
        socket.off('data', onData).setTimeout(0);
        resolve(Buffer.concat(chunks).toString().split('\0'));
      }
      if (start.length > 0) onData(start);
      socket.on('data', onData).on('error', reject);
      socket.setTimeout(silenceLimit, () => reject(new Error('the launcher fell silent')));
    });
  }
}
