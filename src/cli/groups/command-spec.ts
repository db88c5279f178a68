export interface CommandSpec {
  readonly usage: string;
  readonly summary: string;
  readonly options?: Readonly<Record<string, string>>;
  /** The options that may be given more than once. */
  readonly repeatable?: readonly string[];
  /** What --json does, or false where there is no such flag. */
  readonly json?: string | false;
  readonly details?: string;
  /** For attend's own use, and no promise. */
  readonly hidden?: boolean;
  /** It does the same whoever runs it, so it has no use for --agent. */
  readonly agentless?: boolean;
  /** Flags after the first argument belong to another program. */
  readonly passThrough?: boolean;
  /** Only the command that runs is loaded. It may return its exit code. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most commands return nothing
  load(): Promise<{ default: (args: string[], options: never) => Promise<number | void> }>;
}

export const READING = { '--peek': 'mark nothing read', '--limit <n>': 'how many (default 50, at most 500)' };
