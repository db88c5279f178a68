import type { DraftOptions } from '../../mail/draft.js';
import { reply as sendReply } from '../../mail/reply.js';
import type { CommonOptions } from '../options.js';
import { draftFrom, reportSent } from '../output/mail-text.js';
import { withAgent } from '../with-agent.js';

interface Options extends CommonOptions, DraftOptions {
  readonly re?: string;
}

export default async function reply(words: string[], options: Options): Promise<void> {
  const draft = await draftFrom(words, options);
  return withAgent(options, (store, me) => reportSent(options, sendReply(store, me, options.re, draft)));
}
