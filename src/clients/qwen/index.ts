import type { Words } from '../../host/host.js';
import type { Client } from '../client.js';
import { headlessByFlags } from '../headless.js';
import { type Answer, commonAnswer, type HookEvent, withEscapesNamed } from '../hook-event.js';
import { EVENT_KINDS, preapprove, read } from './payload.js';
import { setup } from './settings.js';
import { compactionPoints, outcomeOf, outdatesUsage, status, usage } from './transcript.js';

const PROGRAM = /(^|\/)qwen(-code\/.*)?$/;
const SWITCH = /^(-[ycds]|--(yolo|continue|debug|sandbox))$/;
const TAKES_ONE_VALUE = /^(-[mo]|--(model|approval-mode|auth-type|output-format|max-session-turns))$/;
const runsOnceByFlags = headlessByFlags(PROGRAM, /^(--(experimental-)?acp|--input-format(=stream-json)?)$/);

/** A prompt that is no flag's value makes a run headless too. An unknown flag may take any number of words. */
export function isHeadless(words: Words, redirected: boolean): boolean {
  const programAt = words.findIndex((word) => PROGRAM.test(word));
  const args = programAt < 0 ? [] : words.slice(programAt + 1);
  const isOption = (word: string, i: number): boolean =>
    SWITCH.test(word) || TAKES_ONE_VALUE.test(word.replace(/=.*/s, '')) || TAKES_ONE_VALUE.test(args[i - 1] ?? '');
  const first = args.find((word, i) => !isOption(word, i));
  if (first === 'serve') return false;
  return (!!first && !first.startsWith('-')) || runsOnceByFlags(words, redirected);
}

function answer(given: Answer, event?: HookEvent): ReturnType<Client['answer']> {
  // wake.sh sends a wake only if it is answered, so one with nothing behind it gets no answer.
  if (event?.name === 'Wake') return given.context ? { doorbell: given.context } : {};
  return commonAnswer(withEscapesNamed('Qwen Code', given, event), event);
}

export const qwen: Client = {
  name: 'qwen',
  title: 'Qwen Code',
  setup,
  eventKinds: EVENT_KINDS,
  processNames: ['qwen'],
  // The token for its socket is not among these. It never leaves the processes that Qwen Code itself starts.
  variables: ['QWEN_HOME', 'QWEN_CODE', 'QWEN_CODE_SESSION_ID', 'QWEN_CODE_AGENT_ID', 'QWEN_PROJECT_DIR'],
  readsInHooks: ['ATTEND_HOOK_EVENT', 'QWEN_CODE_MESSAGING_SOCKET'],
  commandVariables: ['QWEN_CODE'],
  read,
  answer,
  preapprove: (_host, payload) => preapprove(payload),
  // Only at a wake, for which it runs no hook.
  deafAtPrompt: true,
  warnsOnlyAt: 'stop',
  refusesStaleEdits: true,
  wakesAfterBackground: true,
  marks({ env: { QWEN_CODE_SESSION_ID: sessionId, QWEN_CODE_AGENT_ID: subagent } }) {
    return sessionId ? { sessionId, isSubagent: !!subagent } : undefined;
  },
  isHeadless: (host, pid) => isHeadless(host.processes.commandLineOf(pid), host.processes.isRedirected(pid)),
  status,
  outdatesUsage,
  outcomeOf,
  commandMark: ({ sessionId }) => `QWEN_CODE_SESSION_ID=${sessionId}`,
  waking: { optional: true, mayWait: (host) => !!host.env.QWEN_CODE_MESSAGING_SOCKET },
  usage,
  compactionPoints,
};
