import { age, messageOf, plural } from '../../../streams/format.js';
import { DAY } from '../../../streams/sensor.js';
import { ensureRelay } from '../../link/launch.js';
import { isExposed, type Link, readLink } from '../../link/link-file.js';
import { isLinked, type MachineStatus } from '../../link/machine-status.js';
import { linkPath } from '../../link/relay-state.js';
import { awaitRelay } from '../../link/settling.js';
import { type LinkStatus, linkStatus } from '../../link/status.js';
import { absenceText, waitingText } from '../../link/troubles.js';
import { Store } from '../../store/store.js';
import { failureLogPath, loggedFailures } from '../../system/failure-log.js';
import { statOf } from '../../system/files.js';
import { withTilde } from '../../system/paths.js';
import { type Check, ok, problem, warning } from './check.js';

const SUBJECT = 'link';
const RECENT = DAY;

/** Nothing on a machine that is not linked. It opens no connection itself: the relay knows how things stand. */
export async function checkLink(isStoreSound: boolean): Promise<Check[]> {
  if (!isLinked()) return [];
  try {
    const link = readLink();
    if (!link) return [];
    return [...checkMode(), ...checkTls(link), ...(isStoreSound ? await checkRelay() : []), ...checkRefusals()];
  } catch (error) {
    return [...checkMode(), problemFrom(messageOf(error), 'run attend link URL again')];
  }
}

/** Where attend knows the cure, its words read "cause: fix". */
function problemFrom(text: string, fallback: string, lead = ''): Check {
  const [, cause = text, fix = fallback] = /^(.*?): (.*)$/s.exec(text) ?? [];
  return problem(SUBJECT, lead + cause, fix);
}

function checkMode(): Check[] {
  const path = withTilde(linkPath());
  if (!((statOf(linkPath())?.mode ?? 0) & 0o077)) return [];
  return [problem(SUBJECT, `${path} holds the link's secrets, and is open to other users`, `chmod 600 ${path}`)];
}

function checkTls(link: Link): Check[] {
  const detail = 'it has no TLS, so anyone on the network can read the token and all mail';
  return isExposed(link) ? [warning(SUBJECT, detail, 'give the server a certificate, then link to tls://HOST')] : [];
}

async function checkRelay(): Promise<Check[]> {
  const store = new Store();
  try {
    ensureRelay(store);
    await awaitRelay(store);
    const status = linkStatus(store);
    return [checkConnection(status), ...(status.problem ? [] : status.machines.flatMap(checkMachine))];
  } finally {
    store.close();
  }
}

function checkConnection({ pid, url, machine, machines, waiting, problem: cause }: LinkStatus): Check {
  const waits = waiting > 0 ? `, and ${waitingText(waiting)}` : '';
  if (pid === null) {
    const fix = `run attend link outside any sandbox; if that does not start it, see ${withTilde(failureLogPath())}`;
    return problem(SUBJECT, `the relay is not running${waits}`, fix);
  }
  if (cause) {
    const fix = 'see that the server runs and can be reached from here; the relay keeps trying';
    return problemFrom(cause, fix, `not connected to ${url}${waits}: `);
  }
  const reachable = machines.filter(({ state }) => state === 'reachable').length;
  const others = `${reachable} of ${plural(machines.length, 'other machine')} reachable`;
  return ok(
    SUBJECT,
    `connected to ${url} as ${machine}, with ${machines.length > 0 ? others : 'no other machine yet'}`,
  );
}

/** One that is merely switched off is no fault. */
function checkMachine(machine: MachineStatus): Check[] {
  const { name, state, waiting } = machine;
  if (state === 'reachable' || waiting === 0) return [];
  const cure = state === 'unlinked' ? `link ${name} again` : `run attend doctor on ${name}`;
  const fix = `${cure}; if it is gone for good, attend unlink ${name} tells the senders`;
  return [warning(SUBJECT, absenceText(machine, Date.now()), fix)];
}

function checkRefusals(): Check[] {
  const refusals = loggedFailures().filter(
    ({ at, source, message }) => source === 'relay' && message.startsWith('refused ') && Date.now() - at < RECENT,
  );
  const last = refusals.at(-1);
  if (!last) return [];
  const count = `${plural(refusals.length, 'refusal')} logged within a day`;
  const detail = `${count}; ${age(Date.now() - last.at)} ago it ${last.message}`;
  return [warning(SUBJECT, detail, `run the same attend on every machine; see ${withTilde(failureLogPath())}`)];
}
