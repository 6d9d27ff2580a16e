-- One text for both engines. Times are milliseconds since 1970, booleans are 0 or 1, and JSON is
-- text. On SQLite, the migrator turns each BIGINT key into the table's own row id.

-- The next free id of each table whose ids are handed out in blocks.
CREATE TABLE sequences (name TEXT PRIMARY KEY, next BIGINT NOT NULL);

CREATE TABLE definitions (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    latest BIGINT NOT NULL,
    published BIGINT,
    state TEXT NOT NULL,
    PRIMARY KEY (kind, name)
);

CREATE TABLE definition_versions (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    version BIGINT NOT NULL,
    body TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (kind, name, version)
);

-- What each published version refers to.
CREATE TABLE definition_uses (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    used_kind TEXT NOT NULL,
    used_name TEXT NOT NULL,
    PRIMARY KEY (kind, name, used_kind, used_name)
);

CREATE TABLE secrets (name TEXT PRIMARY KEY, sealed TEXT NOT NULL);

CREATE TABLE processes (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    lease_until BIGINT NOT NULL
);

CREATE TABLE locks (name TEXT PRIMARY KEY, process BIGINT NOT NULL);

CREATE TABLE jobs (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind TEXT NOT NULL,
    queue TEXT NOT NULL,
    lane BIGINT NOT NULL,
    due BIGINT NOT NULL,
    payload TEXT NOT NULL,
    batch BIGINT NOT NULL,
    owner BIGINT NOT NULL, -- the only process that may claim it; 0 for any server
    holder BIGINT,
    token BIGINT NOT NULL DEFAULT 0,
    error TEXT
);
CREATE INDEX jobs_in_line ON jobs (owner, queue, lane, due, id) WHERE holder IS NULL;
CREATE INDEX jobs_by_batch ON jobs (batch, due);

-- Idempotency keys, each with the id of the work that it started.
CREATE TABLE started_once (
    key TEXT PRIMARY KEY, -- a hash of the caller and their key
    request TEXT NOT NULL, -- a hash
    started BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX started_once_by_expiry ON started_once (expires_at);

CREATE TABLE uploads (
    id BIGINT PRIMARY KEY,
    target TEXT NOT NULL, -- what the file is for
    turn BIGINT NOT NULL, -- counts the jobs started for it, of which only the last works
    progress BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    standing TEXT -- state, settings and report; null until the whole file is in
);

CREATE TABLE upload_parts (
    upload BIGINT NOT NULL,
    part BIGINT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (upload, part)
);
