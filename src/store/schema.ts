/** Migration N takes a store from format N to N + 1. A released one is never edited. */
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

  CREATE TABLE sessions (                     -- an agent's present or last one; see Session
    agent_id       INTEGER PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
    harness        TEXT NOT NULL,
    session_id     TEXT NOT NULL,
    process        TEXT NOT NULL,
    transcript     TEXT,
    status         TEXT NOT NULL DEFAULT 'idle',
    expires_at     INTEGER,
    ended_at       INTEGER,
    hook_at        INTEGER,
    turn_at        INTEGER,
    reset_at       INTEGER NOT NULL DEFAULT 0,
    owes_briefing  INTEGER NOT NULL DEFAULT 1,
    model_window   INTEGER,
    context_window INTEGER,
    subagents      INTEGER NOT NULL DEFAULT 0,
    continued      INTEGER NOT NULL DEFAULT 0,
    wakes          TEXT NOT NULL DEFAULT '[]',
    wake_limit     INTEGER NOT NULL DEFAULT 30,
    rung_at        INTEGER,
    waiter         TEXT,
    warning        TEXT,
    warned         TEXT,
    keepwarm       TEXT                       -- JSON
  );
  CREATE INDEX sessions_open ON sessions (agent_id) WHERE ended_at IS NULL;

  CREATE TABLE session_ids (                  -- every id that an agent's sessions have had, for a resume
    harness    TEXT NOT NULL,
    session_id TEXT NOT NULL,
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    PRIMARY KEY (harness, session_id)
  ) WITHOUT ROWID;
  CREATE INDEX session_ids_by_agent ON session_ids (agent_id);

  CREATE TABLE watchers (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    worktree TEXT NOT NULL,
    project  TEXT NOT NULL,
    process  TEXT NOT NULL,
    build    TEXT,
    UNIQUE (agent_id, worktree)
  );

  CREATE TABLE messages (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    sent_at      INTEGER NOT NULL,
    sender_id    INTEGER REFERENCES agents ON DELETE SET NULL,
    sender       TEXT NOT NULL,               -- names are kept as they were when it was sent
    recipient    TEXT,
    project      TEXT,
    channel      TEXT,
    waiting      INTEGER NOT NULL,            -- for the next agent to start in the project
    fyi          INTEGER NOT NULL,
    reply_to     INTEGER,
    type         TEXT NOT NULL,
    content_type TEXT NOT NULL,
    body         TEXT NOT NULL                -- JSON
  );
  CREATE INDEX messages_by_channel ON messages (channel) WHERE channel IS NOT NULL;
  CREATE INDEX messages_by_sender ON messages (sender_id);
  CREATE INDEX messages_by_age ON messages (sent_at);
  CREATE INDEX messages_waiting ON messages (project) WHERE waiting;

  CREATE VIRTUAL TABLE search USING fts5 (
    text, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2'
  );
  CREATE TRIGGER messages_removed AFTER DELETE ON messages BEGIN DELETE FROM search WHERE rowid = old.id; END;

  CREATE TABLE subscriptions (
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    channel  TEXT NOT NULL,
    position INTEGER NOT NULL,                -- the last message id turned into deliveries
    paused   INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (agent_id, channel)
  ) WITHOUT ROWID;
  CREATE INDEX subscriptions_by_channel ON subscriptions (channel, paused);

  CREATE TABLE deliveries (
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    addressed  INTEGER NOT NULL,              -- 0 for channel mail
    holder     TEXT,                          -- the process that has claimed it
    claimed_at INTEGER,
    read_at    INTEGER,
    answered   INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (agent_id, message_id)
  ) WITHOUT ROWID;
  CREATE INDEX deliveries_unread ON deliveries (agent_id, addressed DESC, message_id) WHERE read_at IS NULL;
  CREATE INDEX deliveries_read ON deliveries (agent_id, read_at) WHERE read_at IS NOT NULL;
  CREATE INDEX deliveries_by_message ON deliveries (message_id);

  CREATE TABLE questions (
    message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    asker_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    askee_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    answer_id  INTEGER,
    waiter     TEXT,                          -- the process that waits for the answer
    wait_until INTEGER
  );
  CREATE INDEX questions_by_asker ON questions (asker_id, answer_id);
  CREATE INDEX questions_by_askee ON questions (askee_id, answer_id);
  CREATE INDEX questions_awaited ON questions (wait_until) WHERE waiter IS NOT NULL;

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

  CREATE TABLE notices (                      -- what a watcher has left for the next hook
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    at         INTEGER NOT NULL,
    sensor     TEXT NOT NULL,
    priority   TEXT NOT NULL,
    magnitude  REAL NOT NULL,
    text       TEXT NOT NULL,
    count      INTEGER NOT NULL,
    wakes      INTEGER NOT NULL,
    entry_id   INTEGER,                       -- in the journal
    holder     TEXT,
    claimed_at INTEGER
  );
  CREATE INDEX notices_by_agent ON notices (agent_id, priority);

  CREATE TABLE sensors (
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    worktree   TEXT NOT NULL,
    sensor     TEXT NOT NULL,
    checkpoint TEXT,                          -- JSON
    failure    TEXT,
    PRIMARY KEY (agent_id, worktree, sensor)
  );

  CREATE TABLE deeds (                        -- the files and commands that hooks have reported
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    worktree TEXT NOT NULL,
    since    INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    subject  TEXT NOT NULL,
    code     INTEGER                          -- a command's exit code, where it is known
  );
  CREATE INDEX deeds_by_place ON deeds (worktree, at);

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
  `
  CREATE TABLE leases (                       -- each project's one watcher; see Lease
    project TEXT PRIMARY KEY,
    process TEXT NOT NULL,
    build   TEXT NOT NULL,
    beat_at INTEGER NOT NULL,
    slots   TEXT
  );
  ALTER TABLE watchers ADD shared INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE sessions ADD own_hook_at INTEGER;
  ALTER TABLE sessions ADD env TEXT NOT NULL DEFAULT '{}';
  ALTER TABLE sessions ADD rings INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE sessions ADD ring_times TEXT NOT NULL DEFAULT '[]';
  ALTER TABLE sessions ADD headless INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE sessions ADD guest TEXT;
  ALTER TABLE sessions ADD status_since INTEGER;
  ALTER TABLE sessions ADD awaiting TEXT;     -- JSON
  ALTER TABLE deeds ADD call_id TEXT;         -- until the transcript has told how the command ended
  ALTER TABLE journal ADD key TEXT;
  ALTER TABLE journal ADD cause TEXT;         -- JSON
  CREATE INDEX deeds_by_agent ON deeds (agent_id);
  CREATE INDEX deeds_commands ON deeds (at) WHERE kind = 'command';
  CREATE INDEX deeds_changes ON deeds (worktree, at) WHERE kind != 'read';
  CREATE TABLE projects (                     -- so that a project's folder is known again after a rename
    identity TEXT PRIMARY KEY,
    path     TEXT NOT NULL
  );
  CREATE TABLE running_sensors (              -- what each view last started; true while its watcher lives
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    worktree TEXT NOT NULL,
    sensors  TEXT NOT NULL,                   -- JSON
    PRIMARY KEY (agent_id, worktree)
  );
  CREATE TABLE stakes_told (                  -- what an agent has heard before an edit; see Stake
    agent_id  INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    worktree  TEXT NOT NULL,
    file      TEXT NOT NULL,
    party     TEXT NOT NULL,
    occasion  TEXT NOT NULL,
    warned_at INTEGER,
    PRIMARY KEY (agent_id, worktree, file, party)
  ) WITHOUT ROWID;
  CREATE TABLE needs (                        -- what the person is notified of; see Need
    id          INTEGER PRIMARY KEY,
    agent_id    INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    kind        TEXT NOT NULL,
    episode     INTEGER NOT NULL,
    text        TEXT NOT NULL,
    at          INTEGER NOT NULL,
    passed      INTEGER NOT NULL DEFAULT 0,
    program_at  INTEGER,                      -- when it was told in each way
    terminal_at INTEGER,
    UNIQUE (agent_id, kind, episode)
  );
  CREATE INDEX needs_by_age ON needs (at);
  CREATE INDEX needs_of_states ON needs (agent_id) WHERE kind != 'mail';
  ALTER TABLE messages ADD from_user INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE agents ADD doing TEXT;
  CREATE INDEX deeds_edits ON deeds (agent_id) WHERE kind = 'edit';
  ALTER TABLE sessions ADD mute_ends_at INTEGER;
  CREATE TABLE holds (                        -- locks, ports and claims; see Hold
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    kind     TEXT NOT NULL,
    scope    TEXT NOT NULL,
    name     TEXT NOT NULL,
    value    TEXT,
    agent_id INTEGER REFERENCES agents ON DELETE SET NULL,
    worktree TEXT NOT NULL,
    process  TEXT,
    lifeline TEXT,
    since    INTEGER NOT NULL,
    until    INTEGER
  );
  CREATE TABLE waits (                        -- see Waiting
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    kind     TEXT NOT NULL,
    scope    TEXT NOT NULL,
    name     TEXT NOT NULL,
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    process  TEXT NOT NULL,
    lifeline TEXT,
    blockers TEXT NOT NULL,                   -- JSON
    inside   TEXT NOT NULL,                   -- JSON
    since    INTEGER NOT NULL,
    until    INTEGER NOT NULL,
    beat_at  INTEGER NOT NULL
  );
  CREATE TABLE notes (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    project      TEXT NOT NULL,
    key          TEXT NOT NULL,
    content_type TEXT NOT NULL,
    body         TEXT NOT NULL,               -- JSON
    author       TEXT NOT NULL,
    set_at       INTEGER NOT NULL,
    until        INTEGER,
    holder       TEXT,                        -- the process that is taking it
    claimed_at   INTEGER,
    UNIQUE (project, key)
  );
  ALTER TABLE sessions ADD usage TEXT;        -- JSON
  `,
  `
  CREATE TABLE relay (                        -- see RelayState
    id         INTEGER PRIMARY KEY,
    store_id   TEXT NOT NULL DEFAULT (lower(hex(randomblob(8)))),
    machine    TEXT NOT NULL DEFAULT '',
    machine_id TEXT NOT NULL DEFAULT '',
    position   INTEGER NOT NULL,
    stream     TEXT NOT NULL DEFAULT '',
    connected  INTEGER NOT NULL DEFAULT 0,
    problem    TEXT,
    process    TEXT NOT NULL DEFAULT '',
    build      TEXT NOT NULL DEFAULT '',
    beat_at    INTEGER NOT NULL DEFAULT 0
  );
  CREATE TABLE machines (                     -- see Machine
    name         TEXT PRIMARY KEY,
    heard_at     INTEGER,
    clock_offset INTEGER NOT NULL DEFAULT 0,
    unlinked     INTEGER NOT NULL DEFAULT 0,
    marks        TEXT NOT NULL DEFAULT '',
    stamps       TEXT NOT NULL DEFAULT '{}'   -- JSON: of the parts that are stored
  ) WITHOUT ROWID;
  CREATE TABLE remote_agents (                -- see RemoteAgent
    machine  TEXT NOT NULL REFERENCES machines ON DELETE CASCADE,
    key      TEXT NOT NULL,
    name     TEXT NOT NULL,
    ref      TEXT NOT NULL,
    person   INTEGER NOT NULL,
    hooked   INTEGER NOT NULL,
    marks    TEXT NOT NULL,
    channels TEXT NOT NULL,
    state    TEXT,                            -- JSON
    PRIMARY KEY (machine, key)
  ) WITHOUT ROWID;
  CREATE TABLE project_marks (project TEXT PRIMARY KEY, marks TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE remote_claims (                -- see Claim; the times are on that machine's clock
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    machine  TEXT NOT NULL REFERENCES machines ON DELETE CASCADE,
    ref      TEXT NOT NULL,
    marks    TEXT NOT NULL,
    glob     TEXT NOT NULL,
    agent    TEXT NOT NULL,
    worktree TEXT NOT NULL,
    note     TEXT,
    since    INTEGER NOT NULL,
    until    INTEGER NOT NULL,
    UNIQUE (machine, ref)
  );
  CREATE TABLE remote_claim_edits (           -- made here, for the holder to hear of
    claim_id INTEGER NOT NULL REFERENCES remote_claims ON DELETE CASCADE,
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    file     TEXT NOT NULL,
    worktree TEXT NOT NULL,
    UNIQUE (claim_id, agent_id, file)
  );
  CREATE TABLE own_changes (                  -- see WorktreeChanges
    worktree TEXT PRIMARY KEY,
    project  TEXT NOT NULL,
    changes  TEXT NOT NULL,                   -- JSON
    at       INTEGER NOT NULL
  );
  CREATE TABLE remote_changes (               -- see RemoteChanges
    machine TEXT NOT NULL REFERENCES machines ON DELETE CASCADE,
    marks   TEXT NOT NULL,
    changes TEXT NOT NULL                     -- JSON
  );
  CREATE TABLE outbox (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    machine    TEXT NOT NULL REFERENCES machines ON DELETE CASCADE,
    entry_id   TEXT NOT NULL,
    kind       TEXT NOT NULL,
    message_id INTEGER,
    queued_at  INTEGER NOT NULL,
    posted_at  INTEGER,
    entry      TEXT NOT NULL,                 -- JSON
    UNIQUE (machine, entry_id)
  );
  CREATE INDEX outbox_by_machine ON outbox (machine);
  CREATE INDEX outbox_unposted ON outbox (machine) WHERE posted_at IS NULL;
  CREATE TABLE relay_seen (id TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE relay_reads (agent_id INTEGER NOT NULL, message_id INTEGER NOT NULL, at INTEGER NOT NULL);
  ALTER TABLE agents ADD machine TEXT;        -- of a stand-in for a remote agent
  ALTER TABLE agents ADD ref TEXT;
  ALTER TABLE messages ADD origin TEXT;       -- the machine that it came from
  ALTER TABLE messages ADD relay_id TEXT;     -- its id on every machine
  CREATE INDEX messages_by_relay_id ON messages (relay_id) WHERE relay_id IS NOT NULL;
  CREATE TRIGGER relayed_message_read AFTER UPDATE OF read_at ON deliveries
  WHEN old.read_at IS NULL AND new.read_at AND (SELECT relay_id FROM messages WHERE id = new.message_id) IS NOT NULL
  BEGIN INSERT INTO relay_reads VALUES (new.agent_id, new.message_id, new.read_at); END;
  `,
  `
  DROP TABLE IF EXISTS format;
  -- A name is unique in its project, and SQLite drops a constraint only with its table.
  CREATE TABLE new_agents (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    name     TEXT NOT NULL,
    key      TEXT NOT NULL,                   -- the name in lower case
    project  TEXT,                            -- null for the person, who belongs to all
    worktree TEXT,
    seen_at  INTEGER NOT NULL,
    focus    TEXT NOT NULL DEFAULT '[]',      -- JSON
    doing    TEXT,
    machine  TEXT,                            -- of a stand-in for a remote agent
    ref      TEXT
  );
  INSERT INTO sqlite_sequence SELECT 'new_agents', seq FROM sqlite_sequence WHERE name = 'agents';
  INSERT INTO new_agents SELECT * FROM agents;
  DROP TABLE agents;
  ALTER TABLE new_agents RENAME TO agents;
  CREATE UNIQUE INDEX agents_by_name ON agents (key, ifnull(project, ''));
  CREATE INDEX agents_by_project ON agents (project);
  ALTER TABLE projects RENAME TO old_projects;
  CREATE TABLE projects (                     -- see followRename
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    identity   TEXT NOT NULL,
    repository TEXT,
    path       TEXT NOT NULL UNIQUE
  );
  INSERT OR REPLACE INTO projects (identity, path) SELECT identity, path FROM old_projects ORDER BY rowid;
  DROP TABLE old_projects;
  ALTER TABLE messages ADD sender_project TEXT; -- see NewMessage for these three
  ALTER TABLE messages ADD from_project TEXT;
  ALTER TABLE messages ADD scope TEXT;
  CREATE INDEX messages_for_all ON messages (channel) WHERE channel IS NOT NULL AND scope IS NULL;
  CREATE TABLE clocks (                       -- see followClock
    boot      TEXT PRIMARY KEY,
    booted_at INTEGER NOT NULL,
    noted_at  INTEGER NOT NULL
  ) WITHOUT ROWID;
  INSERT INTO leases (project, process, build, beat_at)
    SELECT 'relay', process, build, beat_at FROM relay WHERE process != '';
  UPDATE leases SET build = '0';              -- see BEFORE_FORMAT_4
  ALTER TABLE relay DROP process;
  ALTER TABLE relay DROP build;
  ALTER TABLE relay DROP beat_at;
  ALTER TABLE machines DROP marks;
  ALTER TABLE machines ADD files TEXT NOT NULL DEFAULT '{}'; -- JSON: those that each agent edited last, by its ref
  ALTER TABLE leases RENAME project TO daemon;
  ALTER TABLE agents ADD seen_beat REAL;      -- seen_at on the monotonic clock
  UPDATE watchers SET shared = 1 WHERE build IS NOT NULL;
  ALTER TABLE watchers DROP build;
  CREATE TRIGGER new_agent_joins_open AFTER INSERT ON agents WHEN new.machine IS NULL BEGIN
    INSERT INTO subscriptions (agent_id, channel, position) SELECT new.id, 'open', ifnull(max(id), 0) FROM messages;
  END;
  ALTER TABLE deeds RENAME TO tool_activity;
  DROP INDEX deeds_by_place;
  DROP INDEX deeds_by_agent;
  DROP INDEX deeds_commands;
  DROP INDEX deeds_changes;
  DROP INDEX deeds_edits;
  CREATE INDEX tool_activity_by_place ON tool_activity (worktree, at);
  CREATE INDEX tool_activity_by_agent ON tool_activity (agent_id);
  CREATE INDEX tool_activity_commands ON tool_activity (at) WHERE kind = 'command';
  CREATE INDEX tool_activity_changes ON tool_activity (worktree, at) WHERE kind != 'read';
  CREATE INDEX tool_activity_edits ON tool_activity (agent_id) WHERE kind = 'edit';
  ALTER TABLE needs RENAME TO notifications;
  DROP INDEX needs_by_age;
  DROP INDEX needs_of_states;
  CREATE INDEX notifications_by_age ON notifications (at);
  CREATE INDEX notifications_of_states ON notifications (agent_id) WHERE kind != 'mail';
  ALTER TABLE leases DROP slots;
  ALTER TABLE sessions DROP waiter;
  ALTER TABLE sessions ADD talk_turns INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE sessions ADD woken_by_mail INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE sessions ADD guard INTEGER;     -- null until the session's config has been read
  ALTER TABLE sessions ADD reception TEXT;    -- JSON; see Reception
  ALTER TABLE stakes_told RENAME TO told;
  CREATE TABLE peer_changes (                 -- see PeerChanges
    agent_id INTEGER PRIMARY KEY REFERENCES agents ON DELETE CASCADE,
    changes  TEXT NOT NULL                    -- JSON
  );
  CREATE TABLE hook_calls (                   -- those that were applied, since a launcher may repeat one
    id TEXT PRIMARY KEY,
    at INTEGER NOT NULL
  ) WITHOUT ROWID;
  -- A line of format 3 keeps its words, except that of a git change, which was stored as data already.
  ALTER TABLE journal RENAME cause TO fact;
  UPDATE journal SET fact = iif(sensor = 'git', json_set(fact, '$.type', 'git'), NULL) WHERE fact IS NOT NULL;
  ALTER TABLE notices ADD rules TEXT NOT NULL DEFAULT '{}'; -- JSON; see WaitingRules
  UPDATE notices SET rules = CASE sensor
    WHEN 'context' THEN '{"outdatedBy":["reset"]}'
    WHEN 'disclosure' THEN '{"outdatedBy":["reset","start"]}'
    WHEN 'keepwarm' THEN '{"expires":{"after":600000,"reason":"the cache has lapsed"},"outdatedBy":["start","turn"]}'
    WHEN 'peers' THEN '{"inOrder":true}'
    ELSE rules END;
  UPDATE sensors SET checkpoint = '{"said":' || checkpoint || ',"conflicts":[]}'
  WHERE sensor = 'overlap' AND checkpoint LIKE '[%';
  DROP INDEX questions_awaited;
  ALTER TABLE questions DROP waiter;
  ALTER TABLE questions DROP wait_until;
  ALTER TABLE waits ADD beat REAL;            -- see isRecentBeat
  ALTER TABLE notes ADD beat REAL;
  ALTER TABLE waits ADD slots INTEGER NOT NULL DEFAULT 1;
  ALTER TABLE holds ADD slots INTEGER NOT NULL DEFAULT 1;
  ALTER TABLE holds ADD slot_id INTEGER;
  CREATE INDEX tool_activity_failures ON tool_activity (at) WHERE code != 0;
  CREATE TABLE worktrees (                    -- see followMoves
    identity TEXT PRIMARY KEY,
    project  TEXT NOT NULL,
    worktree TEXT NOT NULL,
    gone_at  INTEGER                          -- when git was found to list it no more
  ) WITHOUT ROWID;
  -- A locked command's arguments may hold secrets.
  UPDATE holds SET value = substr(value, 1, instr(value || ' ', ' ') - 1) WHERE kind = 'lock';
  UPDATE holds SET value = NULL WHERE kind = 'lock' AND value LIKE '%=%';
  CREATE TABLE tool_calls (                   -- see ToolCall
    id         INTEGER PRIMARY KEY,
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    worktree   TEXT NOT NULL,
    key        TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    ended_at   INTEGER,
    reach      TEXT NOT NULL                  -- JSON
  );
  CREATE INDEX tool_calls_by_place ON tool_calls (worktree, ended_at);
  CREATE INDEX tool_calls_by_agent ON tool_calls (agent_id, ended_at);
  CREATE TABLE versions (                     -- see Version
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    worktree      TEXT NOT NULL,
    file          TEXT NOT NULL,
    agent_id      INTEGER REFERENCES agents ON DELETE SET NULL,
    basis         TEXT NOT NULL,
    may_be_output INTEGER NOT NULL,
    stamp         TEXT NOT NULL,
    content       TEXT NOT NULL,
    changed_at    INTEGER NOT NULL,
    seen_at       INTEGER NOT NULL,
    left_at       INTEGER,
    left_to       TEXT
  );
  CREATE INDEX versions_by_file ON versions (file, worktree);
  CREATE INDEX versions_present ON versions (worktree, changed_at) WHERE left_at IS NULL;
  CREATE INDEX versions_by_agent ON versions (agent_id);
  CREATE TABLE stashes (
    project  TEXT NOT NULL,
    id       TEXT NOT NULL,                   -- the commit
    agent_id INTEGER REFERENCES agents ON DELETE SET NULL,
    worktree TEXT,
    made_at  INTEGER NOT NULL,
    gone_at  INTEGER,
    UNIQUE (project, id)
  );
  CREATE TABLE seen_files (                   -- see SeenFile
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    worktree TEXT NOT NULL,
    file     TEXT NOT NULL,
    use      TEXT NOT NULL,
    at       INTEGER NOT NULL,
    stamp    TEXT NOT NULL,
    content  TEXT NOT NULL,
    stale    TEXT,                            -- JSON
    lines    TEXT,
    UNIQUE (agent_id, worktree, file)
  );
  CREATE TABLE refusals (
    agent_id  INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    key       TEXT NOT NULL,
    at        INTEGER NOT NULL,
    is_passed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (agent_id, key)
  );
  CREATE TABLE losses (                       -- see Loss
    id         INTEGER PRIMARY KEY,
    agent_id   INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    key        TEXT NOT NULL,
    worktree   TEXT NOT NULL,
    at         INTEGER NOT NULL,
    copy       INTEGER,
    threat     TEXT NOT NULL,                 -- JSON
    settled_at INTEGER
  );
  CREATE INDEX losses_unsettled ON losses (id) WHERE settled_at IS NULL;
  ALTER TABLE sessions ADD red_runs INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE notices ADD frame TEXT;
  CREATE INDEX journal_by_key ON journal (key) WHERE key IS NOT NULL;
  ALTER TABLE builds ADD wakes INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE build_matches (                -- from attend build --match, until the agent's sensor takes them
    id       INTEGER PRIMARY KEY,
    agent_id INTEGER NOT NULL REFERENCES agents ON DELETE CASCADE,
    at       INTEGER NOT NULL,
    text     TEXT NOT NULL
  );
  CREATE TABLE forge_branches (               -- see StoredBranch
    id            INTEGER PRIMARY KEY,
    project       TEXT NOT NULL,
    key           TEXT NOT NULL,
    name          TEXT NOT NULL,
    worktree      TEXT,
    agent_id      INTEGER REFERENCES agents ON DELETE SET NULL,
    pushed_commit TEXT,
    pushed_at     INTEGER,
    since         INTEGER NOT NULL,
    read_at       INTEGER,
    changed_at    INTEGER NOT NULL,
    known         TEXT,                       -- JSON
    UNIQUE (project, key)
  );
  CREATE INDEX forge_branches_by_worktree ON forge_branches (worktree);
  CREATE TABLE forge_news (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    branch_id INTEGER NOT NULL REFERENCES forge_branches ON DELETE CASCADE,
    at        INTEGER NOT NULL,
    heard     INTEGER NOT NULL DEFAULT 0,
    event     TEXT NOT NULL                   -- JSON; see ForgeEvent
  );
  CREATE INDEX forge_news_by_branch ON forge_news (branch_id);
  CREATE TABLE forge_schedules (              -- see StoredSchedule
    project       TEXT NOT NULL UNIQUE,
    read_at       INTEGER NOT NULL,
    all_read_at   INTEGER NOT NULL,
    busy_until    INTEGER NOT NULL,
    limited_until INTEGER NOT NULL
  );
  CREATE TABLE shortages (                    -- see Shortage
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    pool    TEXT NOT NULL UNIQUE,
    seen_at INTEGER NOT NULL,
    largest TEXT NOT NULL                     -- JSON
  );
  CREATE TABLE adaptations (                  -- see Decision
    project TEXT NOT NULL,
    subject TEXT NOT NULL,
    adapts  TEXT NOT NULL,
    stays   TEXT NOT NULL,
    at      INTEGER NOT NULL
  );
  CREATE TABLE tested_trees (                 -- see TreeVerdict
    key      TEXT NOT NULL UNIQUE,
    failures INTEGER NOT NULL,
    why      TEXT NOT NULL,
    at       INTEGER NOT NULL
  );
  ALTER TABLE sessions ADD ending TEXT;       -- JSON; see Ending
  ALTER TABLE sessions ADD died INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE usage_windows (                -- see UsageWindow; only those that are, or followed one that was, nearly used up
    account      TEXT NOT NULL,
    minutes      INTEGER NOT NULL,
    used_percent REAL NOT NULL,
    resets_at    INTEGER NOT NULL,
    UNIQUE (account, minutes)
  );
  CREATE TABLE test_breaks (                  -- see TestBreak
    project  TEXT NOT NULL,
    worktree TEXT NOT NULL,
    other    TEXT,
    trunk    TEXT NOT NULL,
    command  TEXT NOT NULL,
    why      TEXT NOT NULL,
    stamps   TEXT NOT NULL,
    at       INTEGER NOT NULL
  );
  `,
];
