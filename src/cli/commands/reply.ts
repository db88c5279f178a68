import type { LetterOptions } from '../../store/letter.js';
import { reply as sendReply } from '../../store/reply.js';
import { letterFrom, reportSent } from '../mail-text.js';
import type { CommonOptions } from '../options.js';
import { withAgent } from '../with-agent.js';

interface Options extends CommonOptions, LetterOptions {
  readonly re?: string;
}

export default async function reply(words: string[], options: Options): Promise<void> {
  const letter = await letterFrom(words, options);
  return withAgent(options, (store, me) => reportSent(options, sendReply(store, me, options.re, letter)));
}
