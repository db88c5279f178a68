import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { openMailbox } from '../../../../dist/lib/src/index.js';

// Sends each line of its input, and prints a dot once that is on disk. The pauses spread a burst over many packets.
const mailbox = openMailbox({ agent: process.argv[2] });
for await (const line of createInterface({ input: process.stdin })) {
  const { text, address } = JSON.parse(line);
  mailbox.send(text, address);
  process.stdout.write('.');
  await setTimeout(5);
}
mailbox.close();
