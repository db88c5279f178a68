// node machine.mjs MACHINE MACHINES AGENTS RATE TOTAL: one machine's share of TOTAL messages, from the time on stdin.
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { openMailbox } from '../../dist/lib/src/index.js';

const [own, machines, agents, rate, total] = process.argv.slice(2).map(Number);
const mailboxes = Array.from({ length: agents }, (_, i) => openMailbox({ agent: `a${i}` }));
console.log('ready');
const start = Number(await text(process.stdin));

for (let n = own, turn = 0; n < total; n += machines, turn++) {
  const due = start + (1000 * n) / rate;
  // A sender that is late sends at once. Even the shortest sleep would put it behind all other processes again.
  if (due > Date.now()) await sleep(due - Date.now());
  const machine = (own + 1 + (turn % (machines - 1))) % machines;
  mailboxes[turn % agents].send({ n, due }, { to: `a${turn % agents}@m${machine}` });
  if (turn % 2) mailboxes[turn % agents].attention();
}
for (const mailbox of mailboxes) mailbox.close();
