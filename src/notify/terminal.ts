import { head, oneLine } from '../../operators/text.js';
import { SECOND } from '../../streams/sensor.js';
import type { Moment } from '../harnesses/hook-event.js';
import { harnessNamed } from '../harnesses/index.js';
import { putFile } from '../sessions/delivery/gates.js';
import type { Session } from '../sessions/sessions.js';
import type { Store } from '../store/store.js';
import { statOf } from '../system/files.js';
import { statePath } from '../system/paths.js';
import { claimNeeds, lastToldAt, untoldNeeds } from './needs.js';
import { type Notification, notificationOf } from './wording.js';

const TERMINAL_GAP = 10 * SECOND;

// Hooks read no config, so the watcher leaves this file while the user's says that terminals are to notify.
const switchPath = (): string => statePath('notify-terminals');

export const switchTerminals = (on: boolean): void => putFile(switchPath(), on ? '' : undefined);

/** The moments at which this session's hook can reach its terminal. */
export function terminalMoments({ harness, headless }: Session): readonly Moment[] {
  return (!headless && harnessNamed(harness)?.terminalMoments) || [];
}

export function isTerminalDue(store: Store): boolean {
  return (
    untoldNeeds(store, 'terminal').length > 0 &&
    statOf(switchPath()) !== undefined &&
    Math.abs(Date.now() - lastToldAt(store, 'terminal')) >= TERMINAL_GAP
  );
}

/** Any session's terminal will do, since all are the person's. */
export function claimTerminalSequence(store: Store, session: Session, moment: Moment): string | undefined {
  const isDue = terminalMoments(session).includes(moment) && isTerminalDue(store);
  const notification = isDue ? notificationOf(claimNeeds(store, 'terminal')) : undefined;
  return notification && sequenceOf(notification);
}

/** One of the two sequences, since some terminals know both and would notify twice. Every terminal has the bell. */
function sequenceOf({ title, body }: Notification): string {
  // The store is not trusted to hold clean text.
  const field = (text: string): string => head(oneLine(text).replaceAll(';', ','), 120);
  const { VTE_VERSION, TERM = '' } = process.env;
  const knowsOnly777 = VTE_VERSION || /^(rxvt|foot)/.test(TERM);
  return `\x1b]${knowsOnly777 ? `777;notify;${field(title)};` : `9;${field(title)} | `}${field(body)}\x07\x07`;
}
