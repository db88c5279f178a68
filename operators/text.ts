// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the escapes to remove
const ESCAPES = /\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]/g;
const LINE_BREAKS = /\r\n|[\r\v\f\x85\u2028\u2029]/g;
// Control characters, and those that are invisible or reorder text. Spelt out, since \p{…} costs a hook a millisecond.
const UNPRINTABLE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to remove
  /[\0-\t\v-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff]|\udb40[\udc00-\udc7f]/g;
const PLAIN = /^[ -;=-Z\\-~]*$/;
// Each bracket, also in its wide and small forms, with what follows it up to the next.
const SQUARE = /[[［](?=([^[［]*))/g;
const ANGLE = /[<＜﹤](?=([^<＜﹤]*))/g;
// The tags that clients put around hook output and tool results, such as <system-reminder> and <hook_context>.
// By their first word, since code such as vector<size_t> has to arrive as it was written.
const SPEAKERS = 'system|user|human|assistant|developer';
const FRAMES = 'hook|tool|function|task|command|local|bash|environment|turn|session|permissions|untrusted|antml';
const NAME = `(?:(?:${SPEAKERS}|${FRAMES})[-_:][\\w:-]+|${SPEAKERS})`;
const TAG_START = new RegExp(`^(?:\\s*/\\s*)?${NAME}(?:[\\s/>]|$)`, 'i');
// With spaces in it, only a whole tag counts: `i < task_count && x` is code.
const WHOLE_TAG = new RegExp(`^/?${NAME}(?:/?>|[\\w:-]{0,64}=[^=>][^>]{0,500}>)`, 'i');

/** Somebody else's text, line by line, with nothing in it that could pose as attend or steer a terminal. */
export function safeLines(text: string): string[] {
  return text
    .replace(ESCAPES, '')
    .replace(LINE_BREAKS, '\n')
    .replaceAll('\t', '  ')
    .replace(UNPRINTABLE, '')
    .replace(SQUARE, (bracket, rest: string) => (/^attend/i.test(squeezed(rest)) ? '(' : bracket))
    .replace(ANGLE, (bracket, rest: string) => (isFrameTag(rest) ? '‹' : bracket))
    .split('\n');
}

// Emoji and many scripts need their joiners and marks. So those stay in the text, and a tag is judged without them.
const asAscii = (text: string, other: string): string => text.normalize('NFKD').replace(/[^\n -~]/g, other);
const squeezed = (text: string): string => asAscii(text, '').replace(/\s/g, '');

function isFrameTag(rest: string): boolean {
  return TAG_START.test(asAscii(rest, '')) || TAG_START.test(asAscii(rest, ' ')) || WHOLE_TAG.test(squeezed(rest));
}

export function oneLine(text: string): string {
  // Most text needs nothing, and compiling the other patterns costs a hook a millisecond.
  if (PLAIN.test(text)) return text.trim();
  return safeLines(text.trim()).join(' ⏎ ');
}

/** The first `length` UTF-16 units, less one if that would halve a character. */
export function head(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, '');
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${head(text, length - 1)}…`;
}

/** Pieces of at most `width` (2 or more), broken at a space where there is one. */
export function splitAtWords(text: string, width: number): string[] {
  const pieces: string[] = [];
  let rest = text;
  while (rest.length > width) {
    const space = rest.lastIndexOf(' ', width);
    const piece = space > width / 2 ? rest.slice(0, space) : head(rest, width);
    pieces.push(piece);
    rest = rest.slice(piece.length).trimStart();
  }
  return rest === '' && pieces.length > 0 ? pieces : [...pieces, rest];
}

/** JSON.stringify leaves some characters raw that end a line or steer a terminal. Escaped, they parse the same. */
export function toJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
