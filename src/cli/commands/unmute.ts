import type { CommonOptions } from '../options.js';
import { setMute } from '../set-mute.js';

export default function unmute(_args: string[], options: CommonOptions): Promise<void> {
  return setMute(options, null);
}
