import { mkdtempSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { linesFromEnd } from '../../src/system/tail.js';

const folder = mkdtempSync(join(tmpdir(), 'tail-'));
const file = join(folder, 'rows');
const MB = 1024 * 1024;

function found(content) {
  writeFileSync(file, content);
  return [...linesFromEnd(file, ['key'])];
}

describe('linesFromEnd', () => {
  it('gives what splitting the whole file would, wherever its chunks fall', () => {
    const length = fc.oneof(fc.nat(5), fc.integer({ min: 65_520, max: 65_540 }), fc.nat(150_000));
    const line = fc
      .tuple(fc.constantFrom('', 'key', 'ke', '鍵key\r'), length, fc.constantFrom('', 'key', 'é'))
      .map(([start, count, end]) => start + 'x'.repeat(count) + end);
    fc.assert(
      fc.property(fc.array(line, { maxLength: 6 }), (lines) => {
        expect(found(lines.join('\n'))).toEqual(lines.filter((text) => text.includes('key')).reverse());
      }),
    );
  });

  it('finds a line among a million blank ones', () => {
    expect(found(`${'\n'.repeat(MB / 2)}key${'\n'.repeat(MB / 2)}`)).toEqual(['key']);
  });

  it('keeps a character that lies across two chunks', () => {
    const line = `key${'鍵'.repeat(50_000)}`;
    expect(found(`${line}\n`)).toEqual([line]);
  });

  it('skips a row of over 4 MB, and finds those around it', () => {
    expect(found(`key 1\nkey${'x'.repeat(5 * MB)}key\nkey 2\n`)).toEqual(['key 2', 'key 1']);
  });

  it('gives up 64 MB from the end', () => {
    writeFileSync(file, 'key\n');
    const foundIn = (size) => truncateSync(file, size) ?? [...linesFromEnd(file, ['key'])];
    expect([foundIn(64 * MB), foundIn(65 * MB)]).toEqual([['key'], []]);
  });

  it('gives nothing for a missing file or a folder', () => {
    expect([join(folder, 'missing'), folder].map((path) => [...linesFromEnd(path, ['key'])])).toEqual([[], []]);
  });
});
