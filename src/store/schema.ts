/** Migration N takes a store from version N to N + 1. A released migration is never edited: add another. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE agents (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     TEXT NOT NULL,
    key      TEXT NOT NULL UNIQUE,            -- the name in lower case
    project  TEXT,
    worktree TEXT,
    seen_at  INTEGER NOT NULL,
    focus    TEXT NOT NULL DEFAULT '[]'       -- JSON
  );

  CREATE TABLE journal (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    at        INTEGER NOT NULL,
    agent_id  INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    worktree  TEXT NOT NULL,
    sensor    TEXT NOT NULL,
    magnitude REAL NOT NULL,
    ambient   INTEGER NOT NULL,
    lane      TEXT,
    text      TEXT NOT NULL,
    fate      TEXT NOT NULL,
    reason    TEXT NOT NULL
  );
  CREATE INDEX journal_by_agent ON journal (agent_id, id);
  CREATE INDEX journal_by_age ON journal (at);

  CREATE TABLE sensors (
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    worktree   TEXT NOT NULL,
    sensor     TEXT NOT NULL,
    checkpoint TEXT,                          -- JSON
    failure    TEXT,
    PRIMARY KEY (agent_id, worktree, sensor)
  );

  CREATE TABLE builds (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    at       INTEGER NOT NULL,
    agent_id INTEGER REFERENCES agents ON DELETE SET NULL,
    project  TEXT NOT NULL,
    worktree TEXT NOT NULL,
    tool     TEXT NOT NULL,
    code     INTEGER NOT NULL,
    wrapper  INTEGER NOT NULL                 -- the pid of attend build
  );
  CREATE INDEX builds_by_age ON builds (at);
  `,
];
