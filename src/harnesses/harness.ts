import type { Usage } from '../../streams/usage.js';
import type { Session } from '../store/sessions.js';
import type { Setup } from './setup.js';

/** All that attend knows about one client. Hooks load this, so it must import nothing heavy. */
export interface Harness {
  readonly name: string;
  readonly title: string;
  readonly setup: Setup;
  usage?(transcript: string): Usage | undefined;
  /** The window that the context counts against, where the transcript does not tell it. */
  contextWindow?(session: Session, worktree: string): number | undefined;
}
