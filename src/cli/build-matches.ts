// What `attend build --match` does with a command's output.
import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import { concatMap, lastValueFrom, Subject } from 'rxjs';
import { messageOf, onceEach } from '../../streams/format.js';
import { foldedMatches } from '../../streams/sensors/matches.js';
import { addMatches } from '../lines/builds.js';
import { ring } from '../store/bells.js';
import { InputError } from '../system/errors.js';
import type { CommonOptions, Context } from './command.js';
import { withAgent } from './with-agent.js';

export interface Matcher {
  overhear(output: Readable): void;
  /** Resolves once all that matched has been stored. */
  finish(): Promise<unknown>;
}

// Only the start of a line is searched, since a bundle or a progress bar may never end one.
const MAX_SEARCHED = 2000;

export function matcherFor({ host, diagnose }: Context, options: CommonOptions, typed: string, tool: string): Matcher {
  const pattern = patternOf(typed);
  const lines = new Subject<string>();
  const warn = onceEach(diagnose, 1);

  // The command goes on, whatever becomes of the report.
  const store = (texts: readonly string[]): Promise<void> =>
    withAgent(host, options, (opened, me) => {
      addMatches(opened, me.id, texts);
      ring(host, 'matches', me.project);
    }).catch((error) => warn(`a matching line was not recorded: ${messageOf(error)}`));
  const stored = lastValueFrom(lines.pipe(foldedMatches(tool, host.scheduler), concatMap(store)), {
    defaultValue: null,
  });

  function search(line: string): void {
    const plain = stripVTControlCharacters(line.slice(0, MAX_SEARCHED));
    if (plain.trim() && pattern.test(plain)) lines.next(plain);
  }

  return {
    overhear(output) {
      const decoder = new StringDecoder();
      let rest = '';
      output.on('data', (chunk: Buffer) => {
        const parts = (rest + decoder.write(chunk)).split(/[\r\n]/);
        rest = parts.pop()?.slice(0, MAX_SEARCHED) ?? '';
        for (const line of parts) search(line);
      });
      output.on('end', () => search(rest));
    },
    finish() {
      lines.complete();
      return stored;
    },
  };
}

function patternOf(typed: string): RegExp {
  try {
    if (typed !== '') return new RegExp(typed);
  } catch (error) {
    throw new InputError(`--match expects a regular expression: ${messageOf(error)}`);
  }
  throw new InputError('--match expects a regular expression, got none');
}
