import { type AddressOptions, resolveAddress } from '../../mail/address.js';
import type { DraftOptions } from '../../mail/draft.js';
import { send as sendDraft } from '../../mail/send.js';
import { diagnose } from '../../system/output.js';
import { addressee, hintAtNamesake } from '../hints.js';
import type { CommonOptions } from '../options.js';
import { draftFrom, reportSent } from '../output/mail-text.js';
import { withAgent } from '../with-agent.js';

export default async function send(
  words: string[],
  options: CommonOptions & AddressOptions & DraftOptions,
): Promise<void> {
  const draft = await draftFrom(words, options);
  return withAgent(options, (store, me) => {
    const meant = (options.to ?? options.channel) === undefined ? addressee(store, words) : undefined;
    const receipt = sendDraft(store, me, resolveAddress(store, options), draft);
    hintAtNamesake(store, options.to);
    if (meant && meant.id !== me.id)
      diagnose(`this went to everyone on #open; to write to ${meant.name} alone, use --to ${meant.name}`);
    return reportSent(options, receipt);
  });
}
