import { Command, type ParseOptionsResult } from 'commander';

// No argument can hold a NUL, so it hides a leading dash from the parser and is never part of the text.
const MASK = '\0';

export const isText = (word: string): boolean => !word.startsWith('-') || /\s/.test(word);

/** A command to which a word with a space in it is text, such as a Markdown list or a diff, whatever it starts with. */
export class TextCommand extends Command {
  override createCommand(name?: string): Command {
    return new TextCommand(name);
  }

  override parseOptions(words: string[]): ParseOptionsResult {
    const takesValue = (flag = ''): boolean => this.options.some(({ long, required }) => required && long === flag);
    const isValue = (word: string, i: number): boolean => takesValue(words[i - 1]) || takesValue(word.split('=')[0]);
    const { operands, unknown } = super.parseOptions(
      words.map((word, i) => (word.startsWith('-') && isText(word) && !isValue(word, i) ? MASK + word : word)),
    );
    const unmask = (word: string): string => word.replace(MASK, '');
    return { operands: operands.map(unmask), unknown: unknown.map(unmask) };
  }
}
