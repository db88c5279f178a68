import { oneLine } from '../../../operators/text.js';
import { DAY } from '../../../streams/sensor.js';
import type { Agent } from '../../agents/agents.js';
import type { Host } from '../../host/host.js';
import { isAlive, stampOf } from '../../host/stamps.js';
import type { Draft } from '../../mail/draft.js';
import { ring } from '../../store/bells.js';
import { isRecentBeat } from '../../store/liveness.js';
import type { Store } from '../../store/store.js';
import { InputError } from '../../system/errors.js';

export const MAX_LIFETIME = 365 * DAY;

type NoteValue = Pick<Draft, 'content' | 'contentType'>;

export interface Note extends NoteValue {
  /** Each `set` gives a new one, so it orders the queue. */
  readonly id: number;
  readonly key: string;
  readonly from: string;
  readonly setAt: number;
  readonly until: number | null;
}

interface NewNote extends NoteValue {
  readonly key: string;
  /** The lifetime is in milliseconds. Without one, the note stays until it is taken or removed. */
  readonly lifetime?: number;
}

const MAX_KEY = 200;
const CURRENT = 'project = ?1 AND (until IS NULL OR until > ?2)';
/** Binds the project, the time and a prefix. LIKE would ignore case, and read % and _ as patterns. */
const WITH_PREFIX = `${CURRENT} AND substr(key, 1, length(?3)) = ?3`;

/** A key is printed as it is, so one that would need escaping is refused. */
export function checkedKey(text: string, what = 'key'): string {
  if (text.trim() === '') throw new InputError(`the ${what} is empty: give one, such as jobs/1`);
  if (text.length > MAX_KEY) throw new InputError(`the ${what} is over the limit of ${MAX_KEY} characters`);
  if (oneLine(text) !== text)
    throw new InputError(`the ${what} must be one plain line, with no control character, tag or space at an end`);
  return text.normalize();
}

/** Returns true if it replaced a note. */
export function setNote(store: Store, me: Agent, project: string, note: NewNote): boolean {
  const { content, contentType, lifetime } = note;
  const key = checkedKey(note.key);
  const replaced = store.writeDurably(() => {
    const now = store.host.now();
    const existed = removeNote(store, project, key);
    const sql = `INSERT OR REPLACE INTO notes (project, key, content_type, body, author, set_at, until)
      VALUES (?, ?, ?, ?, ?, ?, ?)`;
    store.run(sql, project, key, contentType, JSON.stringify(content), me.name, now, lifetime ? now + lifetime : null);
    return existed;
  });
  ring(store.host, 'sharing');
  return replaced;
}

export function getNote(store: Store, project: string, key: string): Note | undefined {
  return notesWhere(store, `${CURRENT} AND key = ?3`, project, store.host.now(), checkedKey(key))[0];
}

function noteById(store: Store, id: number): Note | undefined {
  return notesWhere(store, 'id = ?', id)[0];
}

/** The oldest first. */
export function listNotes(store: Store, project: string, prefix = '', limit = -1): Note[] {
  return notesWhere(store, `${WITH_PREFIX} ORDER BY id LIMIT ?4`, project, store.host.now(), prefix.normalize(), limit);
}

export function countNotes(store: Store, project: string, prefix = ''): number {
  return store.count(`SELECT count(*) FROM notes WHERE ${WITH_PREFIX}`, project, store.host.now(), prefix.normalize());
}

/** Returns false if there was none. */
export function removeNote(store: Store, project: string, key: string): boolean {
  return eraseNotes(store, `${CURRENT} AND key = ?3`, project, store.host.now(), checkedKey(key));
}

function eraseNotes(store: Store, condition: string, ...values: (string | number)[]): boolean {
  if (store.run(`DELETE FROM notes WHERE ${condition}`, ...values) === 0) return false;
  store.afterCommit(() => {
    try {
      store.emptyLog();
    } catch {
      // The note is removed, so the command has succeeded. The next clean-up empties the log.
    }
  });
  return true;
}

function notesWhere(store: Store, condition: string, ...values: (string | number)[]): Note[] {
  const columns = 'id, key, content_type AS contentType, body, author AS "from", set_at AS setAt, until';
  return store
    .all<Omit<Note, 'content'> & { body: string }>(`SELECT ${columns} FROM notes WHERE ${condition}`, ...values)
    .map(({ body, ...note }) => ({ ...note, content: JSON.parse(body) }));
}

interface Taker {
  readonly holder: string | null;
  readonly claimedAt: number;
  readonly beat: number | null;
}

const RENEW_EVERY = 5000;
const STALE_AFTER = 30_000;

/** Hands the oldest match to `deliver`, and removes it once that has succeeded. No other taker gets it meanwhile. */
export async function takeNote(
  store: Store,
  project: string,
  prefix: string,
  deliver?: (note: Note) => void | Promise<void>,
): Promise<Note | undefined> {
  const { host } = store;
  const note = reserveOldest(store, project, checkedKey(prefix, 'prefix'));
  if (!note) return undefined;
  const renewal = host.scheduler.schedule(function () {
    try {
      reserve(store, note.id);
    } catch {
      // A busy store must not end a delivery. The next renewal is still in time.
    }
    this.schedule(undefined, RENEW_EVERY);
  }, RENEW_EVERY);
  try {
    await deliver?.(note);
  } catch (error) {
    store.run('UPDATE notes SET holder = NULL WHERE id = ? AND holder = ?', note.id, stampOf(host, host.pid));
    ring(host, 'sharing');
    throw error;
  } finally {
    renewal.unsubscribe();
  }
  // It goes by its id, so that a value set meanwhile under the same key stays.
  store.writeDurably(() => eraseNotes(store, 'id = ?', note.id));
  return note;
}

function reserveOldest(store: Store, project: string, prefix: string): Note | undefined {
  const { host } = store;
  const sql = `SELECT id, holder, claimed_at AS claimedAt, beat FROM notes WHERE ${WITH_PREFIX} ORDER BY id`;
  const oldestFree = () =>
    store.all<Taker & { id: number }>(sql, project, host.now(), prefix).find((row) => !isTaken(host, row));
  // Idle takers look at every ring, and should not queue for the write lock to find nothing.
  if (!oldestFree()) return undefined;
  return store.write(() => {
    const free = oldestFree();
    if (!free) return undefined;
    reserve(store, free.id);
    return noteById(store, free.id);
  });
}

function reserve(store: Store, id: number): void {
  const { host } = store;
  const sql = 'UPDATE notes SET holder = ?, claimed_at = ?, beat = ? WHERE id = ?';
  store.run(sql, stampOf(host, host.pid), host.now(), host.monotonic(), id);
}

/** Unlike mail, a note must not be given twice, so a taker that is seen to live keeps it however slow it is. */
function isTaken(host: Host, { holder, claimedAt, beat }: Taker): boolean {
  if (!holder) return false;
  return isAlive(host, holder) ?? (isRecentBeat(host, beat, STALE_AFTER) || host.now() - claimedAt < STALE_AFTER);
}
