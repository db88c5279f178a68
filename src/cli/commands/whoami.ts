import type { CommonOptions } from '../options.js';
import { report } from '../output/report.js';
import { withAgent } from '../with-agent.js';

export default function whoami(_args: string[], options: CommonOptions): Promise<void> {
  return withAgent(options, (_store, { name }) => report(options, { agentId: name }, () => name));
}
