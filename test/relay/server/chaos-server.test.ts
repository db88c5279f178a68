import { it } from 'vitest';
import { ordeal } from './chaos/ordeal.ts';
import { server } from './fleet.ts';

it('2,000 messages arrive once each and in order through kills and a wipe of one server', async () => {
  await ordeal([await server()]);
}, 300_000);
