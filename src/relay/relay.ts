import {
  concat,
  defer,
  EMPTY,
  filter,
  interval,
  merge,
  type Observable,
  Subject,
  share,
  startWith,
  takeUntil,
  tap,
} from 'rxjs';
import { SECOND } from '../../streams/sensor.js';
import { allProjects } from '../agents/agents.js';
import { installedBuild } from '../host/installation.js';
import { untilStopped, upgrades } from '../host/until-stopped.js';
import { ensureRelay } from '../machines/launch.js';
import { readLink } from '../machines/link-file.js';
import { linkPath, relayState, updateRelay } from '../machines/relay-state.js';
import { listenToBells } from '../store/bell-listener.js';
import { holdLease, RELAY, releaseLease } from '../store/leases.js';
import type { Store } from '../store/store.js';
import { fingerprint } from '../system/files.js';
import { notifyByProgram } from '../watcher/notify/by-program.js';
import { collectMail, collectReads } from './collect.js';
import { contextOf } from './context.js';
import { whileConnected } from './nats/connection.js';
import { problemOf } from './nats/problems.js';
import type { Server } from './nats/server.js';
import { inTurn, retrying } from './nats/streams.js';
import { beats, catchUp } from './parts/beats.js';
import { partChanges } from './parts/part.js';
import { posting } from './posting.js';
import { intake } from './take.js';

/** The machine's one relay. It ends when the link changes, or once another has the lease. */
export async function runRelay(store: Store): Promise<void> {
  const { host } = store;
  const build = installedBuild(host) ?? '';
  const linkFile = fingerprint(linkPath(host));
  const link = readLink(host);
  if (!link || !holdLease(store, RELAY, build)) return;
  const context = contextOf(store, link);
  updateRelay(store, { connected: 0, problem: null });
  const bell = listenToBells(host, context.log);
  const ticks = interval(SECOND, host.scheduler).pipe(share());
  const filled = new Subject<void>();
  const logProblem = (error: unknown): void => context.log(problemOf(error));
  const changes = partChanges(store, ticks, merge(bell('presence'), bell('sharing')));
  const isRelinked = (): boolean => fingerprint(linkPath(host)) !== linkFile;
  // A new store knows of no other machine, so mail that was collected before it has connected would go to none.
  const hasConnected = (): boolean => !!relayState(store)?.stream;

  const collecting = merge(bell('mail'), ticks.pipe(tap(() => collectReads(context)))).pipe(
    startWith(0),
    filter(hasConnected),
    inTurn(() => collectMail(context, () => filled.next())),
    retrying(host, logProblem),
  );
  const exchange = (server: Server): Observable<unknown> =>
    concat(
      // Mail is matched to a project by its marks, so none is taken before they are known.
      defer(() => context.projectMarks.learn(allProjects(store))),
      defer(() => (hasConnected() ? EMPTY : catchUp(context, server))),
      merge(beats(context, server, changes), intake(context, server), posting(context, server, filled)),
    );
  // A machine with no agent has no watcher to tell the person of their mail.
  const notifying = ticks.pipe(notifyByProgram(store));
  const over = merge(ticks, bell('presence')).pipe(
    filter(() => isRelinked() || !holdLease(store, RELAY, build)),
    retrying(host, logProblem),
  );
  const work = merge(collecting, notifying, whileConnected(context, link, exchange));
  await untilStopped(host, work.pipe(takeUntil(merge(over, upgrades(host, { ticks }, build)))));
  if (store.isGone) return;
  releaseLease(store, RELAY);
  if (installedBuild(host) !== build || isRelinked()) ensureRelay(store);
}
