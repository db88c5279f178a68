import { MINUTE, SECOND } from '../../streams/sensor.js';
import type { Host } from '../host/host.js';
import { ring } from '../store/bells.js';
import type { Store } from '../store/store.js';
import { isSameProject } from './marks.js';

/** Another machine, as this one last heard of it. */
export interface Machine {
  readonly name: string;
  /** The time is by this machine's clock. It is null if the two were never connected at once. */
  readonly heardAt: number | null;
  /** Add it to one of its times, for that time on this machine's clock. */
  readonly clockOffset: number;
  /** 1 if it has unlinked, or this machine has. */
  readonly unlinked: number;
}

export const BEAT_EVERY = 6 * SECOND;
const SILENCE_LIMIT = 20 * SECOND;
// A machine's claims and changed paths outlast a short break in the link, and must not stand for ever.
const GRACE = 10 * MINUTE;

/** What a machine has shared counts only if it was heard after this time. */
export const graceStart = (host: Host): number => host.now() - GRACE;

const MACHINE = 'name, heard_at AS heardAt, clock_offset AS clockOffset, unlinked';

export function isReachable(host: Host, { heardAt, unlinked }: Pick<Machine, 'heardAt' | 'unlinked'>): boolean {
  return !unlinked && heardAt !== null && host.now() - heardAt < SILENCE_LIMIT;
}

export const allMachines = (store: Store): Machine[] => store.all(`SELECT ${MACHINE} FROM machines ORDER BY name`);

export const linkedMachines = (store: Store): Machine[] => allMachines(store).filter(({ unlinked }) => !unlinked);

export function machineNamed(store: Store, name: string): Machine | undefined {
  return store.get(`SELECT ${MACHINE} FROM machines WHERE name = ?`, name.toLowerCase());
}

export function noteLinked(store: Store, name: string): void {
  store.run('INSERT INTO machines (name) VALUES (?) ON CONFLICT DO UPDATE SET unlinked = 0 WHERE unlinked', name);
}

/** A packet may be days old, so it does not show that its sender is still linked. */
export function noteKnown(store: Store, name: string): void {
  store.run('INSERT OR IGNORE INTO machines (name, unlinked) VALUES (?, 1)', name);
}

export function forgetMachine(store: Store, name: string): void {
  store.run('DELETE FROM machines WHERE name = ?', name);
}

export function noteHeard(store: Store, name: string, itsTime: number): void {
  const now = store.host.now();
  // Its parts count again from now, and taking them anew tells those whom they concern.
  const forgetStamps = "UPDATE machines SET stamps = '{}' WHERE name = ? AND ifnull(heard_at, 0) <= ?";
  store.run(forgetStamps, name, graceStart(store.host));
  store.run('UPDATE machines SET heard_at = ?, clock_offset = ? WHERE name = ?', now, now - itsTime, name);
}

/** Of one machine, or of all. What waits for it stays, in case it links again. */
export function noteUnlinked(store: Store, name: string | null): void {
  store.write(() => {
    store.run("UPDATE machines SET unlinked = 1, stamps = '{}', files = '{}' WHERE name = ifnull(?, name)", name);
    for (const table of ['remote_agents', 'remote_claims', 'remote_changes'])
      store.run(`DELETE FROM ${table} WHERE machine = ifnull(?, machine)`, name);
  });
  for (const { project } of markedProjects(store)) store.afterCommit(() => ring(store.host, 'remote', project));
}

/** Names the version of one of its parts that is stored here. */
export function partStamp(store: Store, name: string, part: string): string | undefined {
  return store.get<{ stamp: string }>('SELECT stamps ->> ? AS stamp FROM machines WHERE name = ?', part, name)?.stamp;
}

export function setPartStamp(store: Store, name: string, part: string, stamp: string): void {
  store.run('UPDATE machines SET stamps = json_set(stamps, ?, ?) WHERE name = ?', `$.${part}`, stamp, name);
}

export function markedProjects(store: Store): { project: string; marks: string }[] {
  return store.all('SELECT project, marks FROM project_marks');
}

export function setMarks(store: Store, project: string, marks: string): void {
  if (marks) store.run('INSERT OR REPLACE INTO project_marks VALUES (?, ?)', project, marks);
  else store.run('DELETE FROM project_marks WHERE project = ?', project);
}

/** What tells this project's clones from other projects, between spaces. Empty until the relay has looked. */
export function marksOf(store: Store, project: string | null): string {
  return store.get<{ marks: string }>('SELECT marks FROM project_marks WHERE project = ?', project)?.marks ?? '';
}

/** The projects here that are clones of a project with any of these marks. */
export function clonesOf(store: Store, ...all: string[]): string[] {
  const theirs = [...new Set(all)];
  return markedProjects(store).flatMap((own) =>
    theirs.some((marks) => isSameProject(own.marks, marks)) ? own.project : [],
  );
}
