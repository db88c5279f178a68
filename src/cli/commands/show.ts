import { contract } from '../../../streams/contract.js';
import { ignoreAgent } from '../hints.js';
import { type CommonOptions, choiceOf } from '../options.js';
import { report } from '../report.js';
import { withAgent } from '../with-agent.js';

const BUILD_COMPLETE = `A build or test run that you did not wait for has ended.
- Failure: if it touches your work, run it again and read the first error before you change anything.
  If a peer ran it ("by NAME"), it may be their work in progress: tell them only if you know the cause.
- Success: carry on. There is no need to run it again or to mention it.
- No outcome given: attend saw only that it exited. Run builds as \`attend build -- CMD\` to have it reported.`;

const CONTEXT_PRESSURE = `Your context is nearly full. Compaction keeps a summary and drops the rest, so first:
- Bring the step that you are on to a state that works. Start nothing large, and read no long files or output.
- Write down, in your todo list or a file, what a summary would lose: the goal and constraints in the user's words,
  what is done and what is next, what you decided and why, and what you tried that failed.
- Answer any peer who is waiting on you.
Then carry on, or tell the user that this is a good moment to compact. Unread mail is kept.`;

const TOPICS: Readonly<Record<string, (options: CommonOptions) => string | Promise<string>>> = {
  'build-complete': () => BUILD_COMPLETE,
  'context-pressure': () => CONTEXT_PRESSURE,
  messaging: (options) => withAgent(options, (_store, { name }) => contract(name)),
};

export default async function show([topic]: string[], options: CommonOptions): Promise<void> {
  const topics = Object.keys(TOPICS);
  if (topic?.toLowerCase() !== 'messaging') ignoreAgent(options, `show ${topic ?? ''}`.trim());
  if (topic === undefined) return report(options, { topics }, () => `Topics: ${topics.join(', ')}`);
  const text = await choiceOf('topic', topic, TOPICS)(options);
  return report(options, { topic, text }, () => text);
}
