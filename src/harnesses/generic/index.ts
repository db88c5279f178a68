import { writeSync } from 'node:fs';
import type { GenericHookOutput } from '../../library/generic-hook.js';
import type { Harness } from '../harness.js';
import { MOMENTS, read } from './payload.js';

/** Any agent loop that speaks attend's own protocol. */
export const generic: Harness = {
  name: 'generic',
  title: 'Generic client',
  moments: MOMENTS,
  variables: /^ATTEND_SESSION_ID$/,
  read,
  answer: ({ context }) => (context ? ({ context } satisfies GenericHookOutput) : {}),
  warn: (text) => void writeSync(2, `${text}\n`),
  marks() {
    const sessionId = process.env.ATTEND_SESSION_ID;
    return sessionId ? { sessionId } : undefined;
  },
  commandMark: ({ sessionId }) => `ATTEND_SESSION_ID=${sessionId}`,
  doorbell: { mayWait: () => true },
};
