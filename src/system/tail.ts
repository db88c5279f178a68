import { closeSync, openSync, readSync } from 'node:fs';
import { statOf } from './files.js';

const CHUNK = 64 * 1024;
// A row this long is a tool's output or an image, and is skipped without being kept.
const MAX_ROW = 4 * 1024 * 1024;
const MAX_SEARCH = 64 * 1024 * 1024;
const NEWLINE = 10;

/**
 * The lines that hold one of the words, last first, back to the byte `from`. The cost follows how far the caller reads,
 * not the file's size.
 */
export function* linesFromEnd(path: string, words: readonly string[], from = 0): Generator<string> {
  const hasWord = (text: Buffer | string): boolean => words.some((word) => text.includes(word));
  for (const block of blocksFromEnd(path, from)) {
    if (hasWord(block)) yield* block.toString().split('\n').filter(hasWord).reverse();
  }
}

/** Each block is one or more whole lines. */
function* blocksFromEnd(path: string, from: number): Generator<Buffer> {
  const stats = statOf(path);
  if (!stats?.isFile()) return;
  const file = openSync(path, 'r');
  try {
    // The line whose start has not been read yet.
    let pieces: Buffer[] = [];
    let size = 0;
    for (let end = stats.size; end > Math.max(from, stats.size - MAX_SEARCH); end -= CHUNK) {
      const start = Math.max(from, end - CHUNK);
      const chunk = Buffer.alloc(end - start);
      readSync(file, chunk, 0, chunk.length, start);
      const [first, last] = [chunk.indexOf(NEWLINE), chunk.lastIndexOf(NEWLINE)];
      size += chunk.length - last - 1;
      pieces = size > MAX_ROW ? [] : [chunk.subarray(last + 1), ...pieces];
      if (last < 0) continue;
      yield Buffer.concat(pieces);
      yield chunk.subarray(first, last);
      pieces = [chunk.subarray(0, first)];
      size = first;
    }
    if (stats.size - from <= MAX_SEARCH) yield Buffer.concat(pieces);
  } finally {
    closeSync(file);
  }
}
