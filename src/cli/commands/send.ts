import { type AddressOptions, resolveAddress } from '../../mail/address.js';
import type { DraftOptions } from '../../mail/draft.js';
import { send as sendDraft } from '../../mail/send.js';
import { draftFrom, reportSent } from '../mail-text.js';
import type { CommonOptions } from '../options.js';
import { withAgent } from '../with-agent.js';

export default async function send(
  words: string[],
  options: CommonOptions & AddressOptions & DraftOptions,
): Promise<void> {
  const draft = await draftFrom(words, options);
  return withAgent(options, (store, me) =>
    reportSent(options, sendDraft(store, me, resolveAddress(store, options), draft)),
  );
}
