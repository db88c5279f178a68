import { type AddressOptions, resolveAddress } from '../../store/address.js';
import type { LetterOptions } from '../../store/letter.js';
import { send as sendLetter } from '../../store/send.js';
import { letterFrom, reportSent } from '../mail-text.js';
import type { CommonOptions } from '../options.js';
import { withAgent } from '../with-agent.js';

export default async function send(
  words: string[],
  options: CommonOptions & AddressOptions & LetterOptions,
): Promise<void> {
  const letter = await letterFrom(words, options);
  return withAgent(options, (store, me) =>
    reportSent(options, sendLetter(store, me, resolveAddress(store, options, process.cwd()), letter)),
  );
}
