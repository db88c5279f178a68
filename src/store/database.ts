import { closeSync, linkSync, mkdirSync, openSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import { statOf } from '../system/files.js';
import { MIGRATIONS } from './schema.js';
import { damaged, StoreError } from './store-error.js';

export type Database = DatabaseSyncInstance;

const SMALLEST_DATABASE = 512;

/** Opens the store, creating or migrating it. One that is damaged or newer is refused before anything is written. */
export function openDatabase(path: string, timeout: number, migrations = MIGRATIONS): Database {
  if (!statOf(path)) create(path, migrations);
  // SQLite would take an emptied file for a new one, and delete its log.
  if ((statOf(path)?.size ?? 0) < SMALLEST_DATABASE) throw damaged(path, 'it is truncated');
  const database = new DatabaseSync(path, { timeout });
  try {
    const version = versionOf(database);
    if (version === 0) throw damaged(path, 'it is not an attend store');
    assertNotNewer(path, version, migrations);
    if (version < migrations.length) migrate(database, migrations);
    return database;
  } catch (error) {
    if (database.isTransaction) database.exec('ROLLBACK');
    database.close();
    throw error;
  }
}

export function assertNotNewer(path: string, version: number, migrations = MIGRATIONS): void {
  if (version <= migrations.length) return;
  throw new StoreError(
    `${path} was written by a newer attend (format ${version}; this one reads up to ${migrations.length}): upgrade attend`,
  );
}

function versionOf(database: Database): number {
  return Number(database.prepare('PRAGMA user_version').get().user_version);
}

// Built aside and linked into place, so that racing first opens never see half a store or fight over the switch to WAL.
function create(path: string, migrations: readonly string[]): void {
  if (statOf(`${path}-wal`) && !statOf(path)) {
    throw new StoreError(
      `${path} is missing but its -wal file is there: put it back, or remove the -wal and -shm files`,
    );
  }
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.new-${process.pid}-${Date.now()}`;
  try {
    closeSync(openSync(draft, 'wx', 0o600));
    const database = new DatabaseSync(draft);
    try {
      database.exec(`BEGIN; ${migrations.join(';')}; PRAGMA user_version = ${migrations.length}; COMMIT`);
      database.exec('PRAGMA journal_mode = WAL');
    } finally {
      database.close();
    }
    linkSync(draft, path);
  } catch (error) {
    if (!statOf(path)) throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

function migrate(database: Database, migrations: readonly string[]): void {
  database.exec('BEGIN IMMEDIATE');
  // Read again under the lock: another process may have been first.
  const version = versionOf(database);
  for (const migration of migrations.slice(version)) database.exec(migration);
  database.exec(`PRAGMA user_version = ${Math.max(version, migrations.length)}; COMMIT`);
}
