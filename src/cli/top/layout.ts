import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { head, oneLine, safeLines } from '../../../operators/text.js';
import { paint, type Style } from '../colour.js';
import { fitted } from '../table.js';

export type Cell = readonly [text: string, style?: Style];

const GRAPHEMES = new Intl.Segmenter();

/** The widest columns give way first. */
export function grid(rows: readonly (readonly Cell[])[], columns: number, gap: number): string[] {
  const texts = rows.map((row) => row.map(([text]) => /^ */.exec(text)?.[0] + oneLine(head(text, 4 * columns))));
  const natural = (texts[0] ?? []).map((_, i) => Math.max(...texts.map((row) => stringWidth(row[i] ?? ''))));
  const widths = fitted(natural, columns - gap * (natural.length - 1));
  return rows.map((row, r) =>
    row
      .map(([, style], i) => padded(paint(style, truncate(texts[r]?.[i] ?? '', widths[i] ?? 0)), widths[i] ?? 0))
      .join(' '.repeat(gap))
      .trimEnd(),
  );
}

export const padded = (text: string, width: number): string =>
  text + ' '.repeat(Math.max(0, width - stringWidth(text)));

export function truncate(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  if (text.includes('\x1b'))
    return `${wrapAnsi(text, width - 1, { hard: true, wordWrap: false, trim: false }).split('\n')[0]}…`;
  return `${folded(text, width - 1).next().value}…`;
}

/** Plain text, cut wherever a row is full. */
export function* folded(line: string, width: number): Generator<string> {
  let [row, used] = ['', 0];
  for (const { segment } of GRAPHEMES.segment(line)) {
    const cells = stringWidth(segment);
    if (used + cells > width) {
      yield row;
      [row, used] = ['', 0];
    }
    row += segment;
    used += cells;
  }
  yield row;
}

/** Somebody else's text, wrapped at words. */
export function wrapped(text: string, width: number): string[] {
  return safeLines(text.trimEnd()).flatMap((line) => {
    const indent = (/^ */.exec(line)?.[0] ?? '').slice(0, width / 2);
    const rows = wrapAnsi(line, Math.max(2, width - indent.length), { hard: true }).split('\n');
    return rows.map((row) => indent + row);
  });
}

/** As many as fit, with the one at `keep` among them, and a last line that counts the rest. */
export function clipped(lines: readonly string[], room: number, keep = 0): readonly string[] {
  if (lines.length <= room) return lines;
  const shown = Math.max(1, room - 1);
  const above = Math.max(0, keep - shown + 1);
  const below = lines.length - above - shown;
  const rest = above > 0 ? `… ${above} above${below > 0 ? `, ${below} below` : ''}` : `… and ${below} more`;
  return [...lines.slice(above, above + shown), paint('dim', rest)].slice(0, Math.max(0, room));
}
