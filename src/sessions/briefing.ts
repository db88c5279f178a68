import { linePrefix } from '../../operators/lines.js';
import { contract } from '../../streams/contract.js';
import { age } from '../../streams/format.js';
import { bodyWithin, type Message, publicId } from '../../streams/message.js';
import { openQuestions } from '../mail/questions.js';
import type { Store } from '../store/store.js';
import type { Agent } from './agents.js';

const MAX_REMINDERS = 3;
const MAX_QUOTED = 200;

/** What a context that has been reset no longer holds: the contract, and the questions that are open. */
export function briefing(store: Store, { id, name }: Agent): string[] {
  function reminders(role: 'asker' | 'askee', line: (question: Message) => string, listing: string): string[] {
    const open = openQuestions(store, id, role);
    const more =
      open.length > MAX_REMINDERS ? [`${open.length - MAX_REMINDERS} older question(s) are open too: ${listing}`] : [];
    return [
      ...open
        .slice(0, MAX_REMINDERS)
        .reverse()
        .map((question) => `${line(question)}: ${quoted(question)}`),
      ...more,
    ];
  }
  const ago = ({ sentAt }: Message): string => `${age(Date.now() - sentAt)} ago`;
  const lines = [
    ...reminders(
      'askee',
      (q) => `you owe ${q.from} an answer (attend reply --re ${publicId(q)} TEXT). In its own words, ${ago(q)}`,
      'attend inbox',
    ),
    ...reminders(
      'asker',
      (q) => `you await ${q.to}'s answer to ${publicId(q)}. You asked, ${ago(q)}`,
      'attend inbox --sent',
    ),
  ];
  return [
    linePrefix('disclosure', 'high') + contract(name),
    ...lines.map((line) => linePrefix('peers', 'medium') + line),
  ];
}

const quoted = (question: Message): string =>
  bodyWithin(question, MAX_QUOTED, (text) => Buffer.byteLength(JSON.stringify(text)));
