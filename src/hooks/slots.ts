import { messageOf } from '../../streams/format.js';
import { harnessNamed } from '../harnesses/index.js';
import { isTerminalDue, terminalMoments } from '../notify/terminal.js';
import { filledSlots } from '../sessions/delivery/filled-slots.js';
import { closeGatesAfterRelease1, setGate } from '../sessions/delivery/gates.js';
import { hasGuest } from '../sessions/guests.js';
import { isJustPrompted, silentMoments } from '../sessions/policy.js';
import { openSessionOf } from '../sessions/sessions.js';
import { waitingFor } from '../sessions/wakes/wakes.js';
import { listClaimsFor } from '../sharing/claims/word-lists.js';
import type { Store } from '../store/store.js';
import { logFailure } from '../system/failure-log.js';
import { readText, removeFile, statOf } from '../system/files.js';
import { parseObject } from '../system/json.js';
import { track } from './track.js';

// The Node side of the launcher's short path. A slot is a file in memory, named for an agent, that holds one payload.

const END = '\nend\n';
const WRITTEN_WITHIN = 5000;

/** Applies and removes the payloads that launchers have left, and returns whose they were. Call under the write lock. */
export function takeSlots(store: Store, project: string | null): number[] {
  return filledSlots(store, project).flatMap(({ agentId, path }) => {
    const [text = '', at] = [readText(path, Infinity), Math.ceil(statOf(path)?.mtimeMs ?? 0)];
    if (!text.endsWith(END) && Math.abs(Date.now() - at) < WRITTEN_WITHIN) return [];
    const session = openSessionOf(store, agentId);
    const harness = harnessNamed(session?.harness);
    try {
      const event = harness?.read(parseObject(text.slice(0, -END.length)));
      if (session && harness && event) track(store, harness, event, session, at);
    } catch (error) {
      logFailure('hook payload', messageOf(error));
    }
    removeFile(path);
    return session ? agentId : [];
  });
}

/** Lets the launcher skip Node at each event that would find nothing to say. Call under the write lock. */
export function openGate(store: Store, agentId: number): void {
  closeGatesAfterRelease1();
  listClaimsFor(store, agentId);
  const session = openSessionOf(store, agentId);
  const carries = session && terminalMoments(session).length > 0 && isTerminalDue(store);
  const { moments = {}, deafAtPrompt } = harnessNamed(session?.harness) ?? {};
  const silent =
    session && !hasGuest(session) && !carries
      ? silentMoments(session, waitingFor(store, agentId), deafAtPrompt && isJustPrompted(session))
      : [];
  const events = Object.entries(moments);
  setGate(
    agentId,
    events.flatMap(([name, moment]) => (silent.includes(moment) ? name : [])),
  );
}
