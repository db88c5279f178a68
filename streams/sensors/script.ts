import type { ObservableInput } from 'rxjs';
import type { Observation } from '../../operators/observation.js';
import { safeLines } from '../../operators/text.js';
import { checkpointed, poll } from '../polling.js';
import { DEFAULT_SETTINGS, type Sensor } from '../sensor.js';

const MAX_SCRIPT_LINES = 200;

// A decimal comma is what printf and awk write in many locales.
const LINE = /^["']?((?:\+?\d+(?:[.,]\d+)?|\.\d+)(?:e[+-]?\d\d?)?)["']?\s*\|\s*(\S.*)$/i;
// jq without -r quotes the whole line, and a CSV writer each field.
const QUOTED = /^"([^"|]*)(?:"\s*\|\s*"|\|)(.*)"$/;

/** `run` gives the script's stdout, or fails. Unlike other sensors, a script speaks on its first poll. */
export function scriptSensor(name: string, run: () => ObservableInput<string>): Sensor {
  return {
    ...DEFAULT_SETTINGS,
    name,
    observe(context) {
      let warnedOfBadLine = false;
      return poll<string, readonly string[]>(context, {
        read: run,
        step(before = [], output) {
          const { observations, bad } = parseScriptOutput(output);
          if (bad !== undefined && !warnedOfBadLine) {
            warnedOfBadLine = true;
            context.warn(`skipped a line: expected magnitude|text, got ${JSON.stringify(bad.slice(0, 80))}`);
          }
          if (observations.length > MAX_SCRIPT_LINES) context.warn(`skipped all past ${MAX_SCRIPT_LINES} lines a poll`);
          const kept = observations.slice(0, MAX_SCRIPT_LINES);
          return { state: kept.map(key), found: kept.filter((observation) => !before.includes(key(observation))) };
        },
        resume: true,
      }).pipe(checkpointed(context));
    },
  };
}

const key = ({ magnitude, text }: Observation): string => `${magnitude}|${text}`;

export function parseScriptOutput(output: string): { observations: Observation[]; bad?: string } {
  const observations: Observation[] = [];
  let bad: string | undefined;
  for (const line of safeLines(output).map((raw) => raw.trim())) {
    const [, magnitude, text] = LINE.exec(line.replace(QUOTED, '$1|$2')) ?? [];
    if (magnitude && text) observations.push({ magnitude: Number(magnitude.replace(',', '.')), text });
    else if (line !== '') bad ??= line;
  }
  return { observations, bad };
}
