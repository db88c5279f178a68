import type { Priority } from './observation.js';
import { oneLine, shorten, splitAtWords } from './text.js';

// Claude Code's Monitor tool cuts a line at 500 characters.
const MAX_LINE = 449;

export function linePrefix(sensor: string, priority: Priority): string {
  return `[attend sensor=${shorten(oneLine(sensor), 64)} priority=${priority}] `;
}

export function eventLines(sensor: string, priority: Priority, text: string): string[] {
  const prefix = linePrefix(sensor, priority);
  return splitAtWords(oneLine(text), MAX_LINE - prefix.length).map((piece) => prefix + piece);
}

export function quietLine(sensor: string, text: string): string {
  return `[attend] quiet (${oneLine(sensor)}): ${oneLine(text)}`;
}

export function alsoLine(count: number, sensors: readonly string[]): string {
  return shorten(`[attend] also: ${count} quiet event(s) from ${oneLine([...new Set(sensors)].join(', '))}`, MAX_LINE);
}
