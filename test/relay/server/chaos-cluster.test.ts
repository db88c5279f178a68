import { it } from 'vitest';
import { cluster } from './chaos/faults.ts';
import { ordeal } from './chaos/ordeal.ts';

it('2,000 messages arrive once each and in order through kills and a wipe of a three-node cluster', async () => {
  await ordeal(await cluster());
}, 300_000);
