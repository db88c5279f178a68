// One racing process: `sender NAME COUNT` or `reader`. Each appends to its own log, which survives a SIGKILL.
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { openMailbox } from '../../../dist/lib/src/index.js';

const [role, name, count] = process.argv.slice(2);
const log = (line) => appendFileSync(`${process.env.HOME}/${role}-${process.pid}.log`, `${line}\n`);

// Whoever comes first makes the store, and the recipient with it.
const reader = openMailbox({ agent: 'reader' });
if (role === 'sender') {
  const sender = openMailbox({ agent: name });
  for (let i = 0; i < Number(count); i++) {
    const text = `${name}/${i}`;
    sender.send(text, { to: 'reader' });
    log(text);
  }
} else {
  reader.mail.subscribe(({ content }) => log(content));
  while (!existsSync(`${process.env.HOME}/stop`)) await sleep(20);
  reader.close();
}
