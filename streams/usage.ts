/** What a session's transcript says of its context. */
export interface Usage {
  readonly tokens: number;
  /** When the model last responded, or the context was compacted. */
  readonly at: number;
  /** No response has come since the last compaction. */
  readonly compacted?: boolean;
  readonly model?: string;
  /** Where the transcript tells it. */
  readonly window?: number;
  /** What the last response read from the prompt cache and wrote to it, and how long an entry lives there. */
  readonly cache?: { readonly read: number; readonly written: number; readonly lifetime: number };
}
