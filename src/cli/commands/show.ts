import { type CommonOptions, choiceOf } from '../options.js';
import { report } from '../report.js';

const BUILD_COMPLETE = `A build or test run that you did not wait for has ended.
- Failure: if it touches your work, run it again and read the first error before you change anything.
  If a peer ran it ("by NAME"), it may be their work in progress: tell them only if you know the cause.
- Success: carry on. There is no need to run it again or to mention it.
- No outcome given: attend saw only that it exited. Run builds as \`attend build -- CMD\` to have it reported.`;

const TOPICS: Readonly<Record<string, (options: CommonOptions) => string | Promise<string>>> = {
  'build-complete': () => BUILD_COMPLETE,
};

export default async function show([topic]: string[], options: CommonOptions): Promise<void> {
  const topics = Object.keys(TOPICS);
  if (topic === undefined) return report(options, { topics }, () => `Topics: ${topics.join(', ')}`);
  const text = await choiceOf('topic', topic, TOPICS)(options);
  return report(options, { topic, text }, () => text);
}
