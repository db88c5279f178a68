import { oneLine } from '../../../operators/text.js';

/** Labels and values in two columns. A row without a value is left out. */
export function labelled(rows: Readonly<Record<string, string | undefined>>): string[] {
  const width = Math.max(...Object.keys(rows).map((label) => label.length)) + 2;
  return Object.entries(rows).flatMap(([label, value]) => (value ? [label.padEnd(width) + oneLine(value)] : []));
}
