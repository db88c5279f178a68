import type { Host } from '../host/host.js';
import { statePath } from '../host/paths.js';
import { statOf } from '../system/files.js';
import { followClock, SMALLEST_STEP } from './clock.js';
import { type Database, openDatabase } from './database.js';
import { MIGRATIONS } from './schema.js';
import { type AccessFix, damaged, explain, newer, StoreError } from './store-error.js';
import type { Table } from './tables.js';

type Value = string | number | null;

export interface StoreOptions {
  /** How long one statement waits for a lock, in milliseconds. */
  readonly timeout?: number;
}

/** What only the folders above the store know. `openStore` gives it. */
interface Knowledge {
  readonly tables: readonly Table[];
  readonly accessFix: AccessFix;
}

// Every writer waits while the log waits for its readers.
const LOG_TIMEOUT = 200;

/** One connection. The folder that owns a table holds its SQL. */
export class Store {
  readonly host: Host;
  readonly path: string;
  readonly tables: readonly Table[];
  readonly #accessFix: AccessFix;
  readonly #database: Database;
  readonly #timeout: number;
  readonly #inode: number | undefined;
  readonly #statements = new Map<string, ReturnType<Database['prepare']>>();
  #afterCommit: (() => void)[] = [];
  /** How far the clock was ahead of the monotonic one when a read, or a write, last followed it. */
  readonly #clockLead = { read: Infinity, write: Infinity };

  constructor(host: Host, { timeout = 15_000 }: StoreOptions, { tables, accessFix }: Knowledge) {
    this.host = host;
    this.tables = tables;
    this.#accessFix = accessFix;
    this.path = statePath(host, 'attend.db');
    this.#database = this.#explained(() => openDatabase(host, this.path, timeout));
    this.#inode = statOf(this.path)?.ino;
    this.#timeout = timeout;
    // On macOS, a plain flush goes no further than the disk's own cache.
    this.#exec('PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON');
  }

  /** Its file was removed or replaced, or a newer attend has migrated it. Nothing more can be written here. */
  get isGone(): boolean {
    return this.#loss() !== undefined;
  }

  assertPresent(): void {
    const loss = this.#loss();
    if (loss) throw loss;
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    this.#followClock('read');
    return this.#explained(() => this.#prepare(sql).all(...values) as Row[]);
  }

  /** For wide rows, selected as one column named `json`: the driver takes longer over a column than a parse does. */
  allOfJson<Row>(sql: string, ...values: Value[]): Row[] {
    return this.all<{ json: string }>(sql, ...values).map(({ json }) => JSON.parse(json));
  }

  /** The one number that a query selects; 0 for no row or null. */
  count(sql: string, ...values: Value[]): number {
    return Number(Object.values(this.get<object>(sql, ...values) ?? {})[0] ?? 0);
  }

  /** `ok`, or the first damage that SQLite finds. Unlike other reads, it does not write a step of the clock first. */
  quickCheck(): string {
    return this.#explained(() => this.#prepare('PRAGMA quick_check(1)').get().quick_check);
  }

  /** Returns how many rows changed. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.#change(sql, values).changes);
  }

  /** Returns the new row's id. */
  insert(sql: string, ...values: Value[]): number {
    return Number(this.#change(sql, values).lastInsertRowid);
  }

  /** Several reads of one moment. */
  read<T>(work: () => T): T {
    return this.#database.isTransaction ? work() : this.#transaction(work, 'COMMIT', 'BEGIN');
  }

  /** A write transaction, or a part of the one that is open. Never write to stdout inside it. */
  write<T>(work: () => T): T {
    return this.#database.isTransaction ? work() : this.#transaction(work, 'COMMIT');
  }

  /** As `write`, and flushed to the disk when it returns. Inside another, that one has to be durable. */
  writeDurably<T>(work: () => T): T {
    if (this.#database.isTransaction) return work();
    this.#exec('PRAGMA synchronous = FULL');
    try {
      return this.write(work);
    } finally {
      this.#exec('PRAGMA synchronous = NORMAL');
    }
  }

  /** For what may not run inside the open transaction. It is dropped if that is undone. */
  afterCommit(work: () => void): void {
    if (this.#database.isTransaction) this.#afterCommit.push(work);
    else work();
  }

  /** As `write`, and then undone. */
  rehearse<T>(work: () => T): T {
    return this.#transaction(work, 'ROLLBACK');
  }

  /**
   * A deleted row is overwritten, but the log keeps the pages as they were. This empties the log. It returns false if
   * another process kept it in use.
   */
  emptyLog(): boolean {
    this.#exec(`PRAGMA busy_timeout = ${Math.min(LOG_TIMEOUT, this.#timeout)}`);
    try {
      return this.count('PRAGMA wal_checkpoint(TRUNCATE)') === 0;
    } finally {
      this.#exec(`PRAGMA busy_timeout = ${this.#timeout}`);
    }
  }

  /** Writes the file anew, with nothing in it but its rows. Every writer waits meanwhile. */
  rewrite(): void {
    this.assertPresent();
    this.#exec('PRAGMA temp_store = MEMORY; VACUUM');
  }

  /** The driver cannot finalize a statement, so the file stays open until they are collected or the process ends. */
  close(): void {
    this.#statements.clear();
    if (this.#database.isOpen) this.#database.close();
  }

  #transaction<T>(work: () => T, end: 'COMMIT' | 'ROLLBACK', begin = 'BEGIN IMMEDIATE'): T {
    const writes = begin !== 'BEGIN';
    this.#followClock(writes ? 'write' : 'read');
    try {
      const result = this.host.processes.holding(() => {
        this.#step(begin);
        // Under the lock, no migration can come between this check and the work.
        if (writes) this.assertPresent();
        return work();
      });
      this.#step(end);
      if (end === 'COMMIT') for (const next of this.#afterCommit.splice(0)) next();
      return result;
    } finally {
      this.#afterCommit = [];
      if (this.#database.isTransaction) this.#exec('ROLLBACK');
    }
  }

  #loss(): StoreError | undefined {
    if (statOf(this.path)?.ino !== this.#inode)
      return new StoreError(`${this.path} was removed or replaced: start this again`);
    try {
      return this.#prepare('PRAGMA user_version').get().user_version > MIGRATIONS.length ? newer(this.path) : undefined;
    } catch {
      // The next statement says what is wrong.
      return undefined;
    }
  }

  /** A read tries once for each step, since the store may be locked or read-only. A write cannot go ahead without. */
  #followClock(use: 'read' | 'write'): void {
    const lead = this.host.now() - this.host.monotonic();
    const before = this.#clockLead.write;
    if (Math.abs(lead - this.#clockLead[use]) < SMALLEST_STEP / 2 || this.#database.isTransaction) return;
    this.#clockLead.read = lead;
    this.#clockLead.write = lead;
    try {
      followClock(this);
    } catch (error) {
      this.#clockLead.write = before;
      if (use === 'write') throw error;
    }
  }

  #change(sql: string, values: Value[]): { changes: number | bigint; lastInsertRowid: number | bigint } {
    return this.write(() => this.#explained(() => this.#prepare(sql).run(...values)));
  }

  #prepare(sql: string): ReturnType<Database['prepare']> {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(withLimitsHidden(sql));
    this.#statements.set(sql, statement);
    return statement;
  }

  #exec(sql: string): void {
    this.#explained(() => this.#database.exec(sql));
  }

  /** As `#exec`, for one statement that runs often. */
  #step(sql: string): void {
    this.#explained(() => this.#prepare(sql).run());
  }

  #explained<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw explain(this.host, error, this.path, this.#accessFix);
    }
  }
}

/** SQLite plans a statement anew at every run if its limit is a bare parameter, which triples the cost of a small query. */
const withLimitsHidden = (sql: string): string => sql.replaceAll('LIMIT ?', 'LIMIT 0 + ?');

/** Throws the cause and its fix, unless the store is whole and could be written to. A damaged one is left as it is. */
export function assertHealthy(store: Store): void {
  const verdict = store.quickCheck();
  if (verdict !== 'ok') throw damaged(store.path, verdict);
  store.rehearse(() => {});
}
