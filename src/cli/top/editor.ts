import { createInterface, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';
import { safeLines } from '../../../operators/text.js';

/** The text on each side of the cursor. */
export interface Typed {
  readonly before: string;
  readonly after: string;
}

// readline edits one line, so a character that Unicode keeps out of all text stands for a line break.
const BREAK = '\ufdd0';
// To readline, these would close it, stop the process, or recall an earlier line.
const IGNORED = ['d', 'z', 'l', 'n', 'p'];

/** readline's editing keys, with the drawing left to the frame. */
export class Editor {
  private readonly line = createInterface({ input: new PassThrough(), terminal: true, historySize: 0 });

  press(key: Key): void {
    if (key.ctrl && IGNORED.includes(key.name ?? '')) return;
    // Of a key that it does not know, readline would insert the escape sequence.
    this.line.write(/^\p{Cc}/u.test(key.sequence ?? '') ? '' : (key.sequence ?? ''), key);
  }

  insert(text: string): void {
    this.line.write(text.replace(/\r\n|[\r\n\u2028\u2029]/g, BREAK), {});
  }

  clear(): void {
    this.line.write('', { name: 'return' });
  }

  get text(): string {
    return this.line.line.replaceAll(BREAK, '\n');
  }

  /** Safe to draw. */
  get typed(): Typed {
    const { text } = this;
    const safe = (part: string): string => safeLines(part).join('\n');
    return { before: safe(text.slice(0, this.line.cursor)), after: safe(text.slice(this.line.cursor)) };
  }
}
