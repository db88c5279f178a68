/** What attend puts into one file. Pure: `undefined` stands for no file. */
export interface Edit {
  readonly path: string;
  /** For the user, such as "hooks". */
  readonly what: string;
  isIn(text: string): boolean;
  /** Changes nothing the second time. */
  add(text: string | undefined): string;
  /** Takes out what `add` puts in, except what `original` had already. */
  strip(text: string, original: string | undefined): string | undefined;
}
